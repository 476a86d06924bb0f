import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from holdings.kbart import values
from holdings.kbart.cleaning import READERS
from holdings.kbart.dates import evident_order, read_date
from holdings.kbart.problems import Outcome

KEPT, REPAIRED = Outcome.KEPT, Outcome.REPAIRED


@pytest.mark.parametrize(
    ("typed", "meant", "outcome"),
    [
        *((typed, "2008", None) for typed in ("2008", "2008.0", "2,008", "2008-00-00", "'2008")),
        *(
            (typed, "2008-05", None)
            for typed in ("2008-5", "2008/05", "２００８\u2013０５", "05/2008", "May 2008", "200805")
        ),
        *(
            (typed, "2008-05-19", None)
            for typed in (
                *("2008-05-19 00:00:00", "2008-05-19T23:00:00+02:00", "20080519", "2008.5.19", "19.05.2008"),
                *("5/19/2008 12:00:00 AM", "19-May-2008", "May 19th, 2008", "Monday, 19 May 2008"),
            )
        ),
        ("39587", "2008-05-19", REPAIRED),
        ("May-08", "2008-05", REPAIRED),
        ("5/19/87", "1987-05-19", REPAIRED),
        ("01/01/2000", "2000-01-01", None),
        ("6/27/1905", "1905-06-27", KEPT),
        ("1905-01-01", "1905-01-01", None),
        ("3654", "3654", KEPT),
        ("9999-12-31", "9999-12-31", None),
        ("n/a", "", None),
        ("Present", "", None),
        *(
            (typed, typed, KEPT)
            for typed in ("03/04/2001", "1987-1989", "2001-02-30", "13/13/2001", "05-Jan", "Spring 2001", "12")
        ),
        ("May 2008 9780123456789", "May 2008 9780123456789", KEPT),
    ],
)
def test_dates(typed, meant, outcome):
    assert read_date(typed, lambda: None, is_end=True)[:2] == (meant, outcome)


@given(st.dates(datetime.date(1665, 1, 1), datetime.date(2100, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y"]))
def test_a_date_is_read_rightly_or_kept(date, layout):
    typed = date.strftime(layout)
    assert read_date(typed, lambda: None, is_end=False)[:2] in ((date.isoformat(), None), (typed, KEPT))
    order = "day-first" if layout.startswith("%d") else "month-first"
    assert read_date(typed, lambda: order, is_end=False).value == date.isoformat()


def test_order_is_evident_only_when_all_proofs_agree():
    assert evident_order(["03/04/2001", "31/12/2001", "2001"]) == "day-first"
    assert evident_order(["03/04/2001", "12/31/2001 0:00"]) == "month-first"
    assert evident_order(["31/12/2001", "12/31/2001"]) is None
    assert evident_order(["03/04/2001"]) is None


@pytest.mark.parametrize(
    ("column", "typed", "meant", "outcome"),
    [
        ("print_identifier", "0956-618x", "0956-618X", None),
        ("print_identifier", "ISSN 0028\u20130836 (Print)", "0028-0836", None),
        ("print_identifier", "00280836", "0028-0836", None),
        ("print_identifier", "280836", "0028-0836", REPAIRED),
        ("print_identifier", "280837", "280837", KEPT),
        ("print_identifier", "306406152", "0306406152", REPAIRED),
        ("print_identifier", "0028-0836, 1476-4687", "0028-0836; 1476-4687", None),
        ("print_identifier", "978-3-476-02590-6|9780748633807", "978-3-476-02590-6; 9780748633807", None),
        ("print_identifier", "9780748633807.0", "9780748633807", None),
        ("print_identifier", "9,780,748,633,807", "9780748633807", None),
        ("print_identifier", "9.780748633807E+12", "9780748633807", None),
        ("print_identifier", "9.78075E+12", "9.78075E+12", KEPT),
        ("print_identifier", "9780750000000", "9780750000000", KEPT),
        ("publication_title", "#NAME?", "#NAME?", KEPT),
        ("publication_title", "#MeToo", "#MeToo", None),
        ("print_identifier", "N/A", "", None),
        ("publication_title", "CafÃ©", "CafÃ©", KEPT),
        ("publication_title", "SÃO PAULO", "SÃO PAULO", None),
        ("title_id", "10.1007/978", "10.1007/978", None),
        ("title_id", "9.78075E+12", "9.78075E+12", KEPT),
        ("num_first_vol_online", "9 Part A", "9 Part A", None),
        ("num_first_vol_online", "9.0", "9", None),
        ("num_first_issue_online", "02-Jan", "02-Jan", KEPT),
        ("embargo_info", "p30d; r10y", "R10Y;P30D", None),
        ("embargo_info", "12 months", "12 months", KEPT),
        ("coverage_depth", "Full text;Abstracts", "fulltext; abstracts", None),
        ("publication_type", "Map", "Map", KEPT),
        ("access_type", "Free", "F", None),
        ("title_url", "javascript:alert(1)", "javascript:alert(1)", KEPT),
    ],
)
def test_cells(column, typed, meant, outcome):
    assert READERS[column](typed)[:2] == (meant, outcome)


def test_tidying():
    typed = [" A\r\n B ", "R &amp;amp; D &notes; &#268;", '="0123"', "'=1+1", "'Tis", "e\u0301", "?a=1&copy=2"]
    assert values.tidy_column(typed) == ["A B", "R & D &notes; Č", "0123", "=1+1", "'Tis", "é", "?a=1&copy=2"]


@given(st.sampled_from(sorted(READERS)), st.text("0123456789xXE+-.,;/ PRY²", min_size=1, max_size=14))
def test_what_was_read_reads_again_the_same(column, typed):
    once = READERS[column](typed.strip() or "1").value
    assert not once or READERS[column](once).value == once
