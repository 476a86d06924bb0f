from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import isbn

from holdings import coverage
from holdings.coverage import Span
from holdings.identifiers import identifier_key, read_identifiers
from holdings.timeline import Timeline

TODAY = date(2018, 12, 14)


@pytest.mark.parametrize(
    ("embargo", "first", "last"),
    [
        ("R10Y;P30D", date(2009, 1, 1), date(2018, 11, 15)),
        ("P1Y", date.min, date(2017, 12, 31)),
        ("P6M", date.min, date(2018, 6, 30)),
        ("R1Y", date(2018, 1, 1), TODAY),
        ("P0M", date.min, TODAY),
        ("P99999Y", date.min, date(1, 12, 31)),
        ("ask us", date.min, TODAY),
    ],
)
def test_moving_walls(embargo, first, last):
    assert coverage.open_window(embargo, TODAY) == (first, last)


def test_an_embargo_s_codes_are_put_in_words():
    assert coverage.explain_embargo("R10Y;P30D") == "on all but the latest 10 Years; 30 Days"


def test_one_very_old_journal_does_not_squeeze_the_other_bars():
    old, usual = (Span(date(year, 1, 1), TODAY) for year in (1770, 1990))

    timeline = Timeline([old, *[usual] * 10], TODAY)

    assert [label for _, label in timeline.ticks()] == ["≤1990", "1995", "2000", "2005", "2010", "2015"]
    assert timeline.segments([old]) == [("0.00%", "100.00%", "info")]


def test_a_date_covers_the_whole_of_its_year_or_month():
    assert coverage.read_range("1997", "2000-02", TODAY) == (date(1997, 1, 1), date(2000, 2, 29))
    assert coverage.read_range("1997-03-15", "9999-12-31", TODAY) == (date(1997, 3, 15), TODAY)
    unreadable = [("", "2000"), ("03/04/1997", ""), ("1997-02-30", ""), ("2001", "2000"), ("0000", "")]
    assert [coverage.read_range(*dates, TODAY) for dates in unreadable] == [None] * 5


def test_range_text_reads_back():
    ranges = [("2019-03-20", "2019-03-23"), ("1997", "")]
    assert coverage.format_ranges([*ranges, ("", "2001")]) == "2019/03/20 - 2019/03/23 | 1997 - Present"
    assert coverage.parse_ranges(coverage.format_ranges(ranges)) == ranges


days = st.dates(date(2000, 1, 1), date(2000, 1, 25))
spans = st.lists(st.builds(Span, days, days), max_size=4)


def days_of(spans):
    return {first + timedelta(n) for first, last in spans for n in range((last - first).days + 1)}


@given(spans, spans)
def test_span_arithmetic_agrees_with_sets_of_days(ours, theirs):
    merged, others = coverage.merge(ours), coverage.merge(theirs)
    assert days_of(merged) == days_of(ours)
    assert days_of(coverage.subtract(merged, others)) == days_of(ours) - days_of(theirs)
    assert days_of(coverage.intersect(merged, others)) == days_of(ours) & days_of(theirs)


@given(st.integers(1, 10**9 - 1))
def test_an_isbn_10_is_its_isbn_13(number):
    thirteen = f"978{number:09}{isbn.ean.calc_check_digit(f'978{number:09}')}"
    assert identifier_key(isbn.to_isbn10(thirteen)) == identifier_key(thirteen) == int(thirteen)


def test_a_cell_s_identifiers_are_sorted_by_kind_and_filler_is_dropped():
    found = read_identifiers("0028-0836; n/a, 0000-0000|978-0-306-40615-7;00280836")
    assert tuple(found) == ("0028-0836", "978-0-306-40615-7", [identifier_key("0028 0836"), 9780306406157])
