import gc
import sys
from itertools import chain

import pytest

from holdings.columns import KBART_COLUMNS
from holdings.holdingsiq.client import reports
from holdings.holdingsiq.client.errors import BadDownloadError, UnavailableError, VendorError, reason_in
from holdings.holdingsiq.client.paging import Pager
from holdings.holdingsiq.client.reports import State
from holdings.holdingsiq.client.transport import Transport, check_url
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Fault

PAGE = "GET /holdings$"


@pytest.fixture
def http(simulator):
    http = Transport(simulator.url, CUSTOMER_ID, API_KEY, timeout=4, attempts=3)
    yield http
    http.close()


def download(http, size=10, *, counted=True):
    reports.request_snapshot(http)
    total = reports.status(http, reports.CLASSIC).total if counted else None
    return [cells for _, cells, _, _ in chain(*Pager(http, reports.CLASSIC, size, total).pages(0))]


def vendor_rows(simulator):
    rows = chain(*map(simulator.vendor.rows_at, simulator.vendor.selected()))
    return [tuple(row[column] for column in KBART_COLUMNS) for row in rows]


@pytest.mark.parametrize("offset", ["rows", "pages"])
@pytest.mark.parametrize("past_the_end", ["empty", "400"])
@pytest.mark.parametrize("counted", [True, False])
def test_every_row_arrives_once_whatever_offset_means(simulator, http, offset, past_the_end, counted):
    simulator.switches.holdings_offset, simulator.switches.past_the_end = offset, past_the_end
    expected = vendor_rows(simulator)
    for size in (11, len(expected), len(expected) + 1):
        assert download(http, size, counted=counted) == expected


def test_an_ignored_offset_stops_the_download(simulator, http):
    simulator.switches.holdings_offset = "ignored"
    with pytest.raises(BadDownloadError, match="neither row numbers nor page numbers"):
        download(http)


@pytest.mark.parametrize("offset", ["rows", "pages"])
def test_the_probe_widens_past_identical_rows(simulator, http, offset):
    simulator.switches.holdings_offset = offset
    simulator.vendor.set_coverage(0, [(1990, 1995)] * 5)
    assert download(http) == vendor_rows(simulator)
    assert "GET /holdings?format=kbart2&count=4&offset=2" in simulator.requests


def test_spellings_make_no_difference(simulator, http):
    simulator.vendor.override(0, preceding_publication_title_id="77")
    plain = download(http)
    simulator.switches.open_end = "9999-12-31"
    simulator.switches.misspell_preceding = simulator.switches.vendor_id_as_text = True
    assert download(http) == plain == vendor_rows(simulator)


def test_nulls_and_numbers_become_text(simulator, http):
    simulator.vendor.override(0, title_url=None, monograph_volume=3)
    first = dict(zip(KBART_COLUMNS, download(http)[0], strict=True))
    assert (first["title_url"], first["monograph_volume"]) == ("", "3")


def test_a_row_without_an_id_is_refused(simulator, http):
    simulator.vendor.override(0, title_id="")
    with pytest.raises(VendorError, match="lacks"):
        download(http)


@pytest.mark.parametrize("kind", ["500", "502", "504", "stall", "cut", "html", "short_page"])
def test_a_failed_page_is_asked_for_again(simulator, http, kind):
    simulator.faults.append(Fault(kind, PAGE, skip=2))
    assert download(http) == vendor_rows(simulator)
    assert simulator.requests.count("GET /holdings?format=kbart2&count=10&offset=11") == 2
    assert http.take_request_count() == len(simulator.requests)


def test_a_page_that_stays_short_is_not_taken_for_the_end(simulator, http):
    simulator.faults.append(Fault("short_page", PAGE, skip=2, times=3))
    with pytest.raises(BadDownloadError, match="only 9 of the 10 rows from row 11"):
        download(http, counted=False)


def test_a_first_page_that_stays_short_is_not_taken_for_the_end(simulator, http):
    simulator.faults.append(Fault("short_page", PAGE, times=3))
    with pytest.raises(BadDownloadError, match="only 9 of the 10 rows from row 1,"):
        download(http, counted=False)


def test_a_page_is_freed_without_the_garbage_collector(http):
    reports.request_snapshot(http)
    bodies = []
    gc.disable()
    try:
        http.get(reports.CLASSIC, bodies.append, {**reports.FORMAT, "count": 10, "offset": 1})
        references = sys.getrefcount(bodies.pop())
    finally:
        gc.enable()
    assert references == 1


def test_a_post_is_not_repeated_blindly(simulator, http):
    simulator.faults.append(Fault("lost_reply", "POST"))
    with pytest.raises(UnavailableError):
        reports.request_transaction(http)
    assert len(simulator.reports.transactions) == 1


def test_a_redirect_is_not_followed(simulator, http):
    simulator.faults.append(Fault("redirect"))
    with pytest.raises(VendorError, match="redirected"):
        reports.check_credentials(http)
    assert simulator.requests == ["GET /"]


def test_an_echoed_key_is_taken_out_of_the_error(simulator, http):
    simulator.faults.append(Fault("401"))
    with pytest.raises(VendorError) as raised:
        reports.check_credentials(http)
    assert str(raised.value) == (
        "HoldingsIQ refused access (HTTP 401: Simulated fault for key [API key]). "
        "Check the customer ID and the API key."
    )


@pytest.mark.parametrize(
    "body",
    [
        '{"errors":[{"code":1001,"subCode":0,"message":"No luck"}]}',
        '{"Errors":[{"Code":1001,"Message":"No luck","SubCode":0}]}',
        '{"code":1,"subcode":0,"message":"No luck"}',
        '[{"code":1,"message":"No luck"}]',
        '{"Message":"No luck"}',
        "No\n  luck",
    ],
)
def test_error_shapes(body):
    assert reason_in(body) == "No luck"


def test_status_spellings():
    spellings = {
        State.RUNNING: ["InProgress", "In progress", "In Progress", "IN_PROGRESS", "Queued"],
        State.COMPLETED: ["Completed", "Complete", "COMPLETED"],
        State.FAILED: ["Failed", "FAILED"],
        State.ABSENT: ["None", "", None],
    }
    for state, words in spellings.items():
        assert {State.read(word) for word in words} == {state}


@pytest.mark.parametrize(
    "url",
    ["http://example.org", "http://127.0.0.1.example.org", "ftp://localhost", "example.org", "https://a:b@example.org"],
)
def test_unsafe_addresses_are_refused(url):
    with pytest.raises(ValueError, match="address"):
        check_url(url)
