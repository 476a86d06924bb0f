"""The client against real traffic and FOLIO's stubs."""

import json
import threading
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from holdings.columns import KBART_COLUMNS
from holdings.holdingsiq.client import catalogue, reports
from holdings.holdingsiq.client.errors import BadRequestError, NotFoundError, reason_in
from holdings.holdingsiq.client.paging import Pager
from holdings.holdingsiq.client.reports import State
from holdings.holdingsiq.client.transport import Transport


class Replay(BaseHTTPRequestHandler):
    def do_GET(self):
        status, body = self.server.reply
        address = urlsplit(self.path)
        self.server.asked, query = address.path, dict(parse_qsl(address.query))
        # A stub is one whole list, so there is nothing past its last row.
        if "format" in query and int(query["offset"]) > len(json.loads(body)["holdings"]):
            body = b'{"holdings": []}'
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def server():
    with HTTPServer(("127.0.0.1", 0), Replay) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def http(server):
    http = Transport(f"http://127.0.0.1:{server.server_port}", "TEST_CUSTOMER_ID", "k3y", timeout=5, attempts=1)
    yield http
    http.close()


@pytest.fixture
def stub(server, shared_data):
    def serve(name):
        body = (shared_data / "holdingsiq/stubs" / name).read_bytes()
        server.reply = 200, body
        return json.loads(body)

    return serve


@pytest.fixture
def recorded(shared_data):
    files = sorted((shared_data / "holdingsiq/recorded").glob("*.json"))
    return [exchange for file in files for exchange in json.loads(file.read_text())]


def call_for(http, path):
    match [int(part) if part.isdecimal() else part for part in path.split("/")[4:]]:
        case [""]:
            return lambda: reports.check_credentials(http)
        case ["packages"]:
            return lambda: catalogue.search_packages(http, "", "all", 1, 25)
        case ["titles"]:
            return lambda: catalogue.search_titles(http, "e", "titlename", "all", 1, 25)
        case ["vendors", vendor]:
            return lambda: catalogue.provider(http, vendor)
        case ["vendors", vendor, "packages", int(package)]:
            return lambda: catalogue.package(http, vendor, package)
        case ["vendors", vendor, "packages", package, "titles"]:
            return lambda: catalogue.package_titles(http, vendor, package, 1)
        case ["vendors", vendor, "packages", package, "titles", title]:
            return lambda: catalogue.resource(http, vendor, package, title)
    return None


def assert_read_from(read, sent):
    """Every value that was read is the one that was sent."""
    if isinstance(read, dict):
        for name in read:
            assert_read_from(read[name], sent.get(name, sent.get("listId")))
    elif isinstance(read, list):
        for one, original in zip(read, sent, strict=True):
            assert_read_from(one, original)
    else:
        assert str(read) == str(sent)


def assert_answer(answer, sent):
    if isinstance(answer, catalogue.Found):
        listed = sent.get("packagesList") or [t for t in sent.get("titles", []) if t["customerResourcesList"]]
        assert answer.total == sent["totalResults"]
        for item, original in zip(answer.items, listed, strict=True):
            assert_answer(item, original)
    else:
        read = answer.model_dump(by_alias=True, exclude_unset=True)
        assert {"titleName", "packageName", "vendorName"} & read.keys()
        if hidden := [each for each in sent.get("visibility", []) if each["hidden"] and each["category"] != "MARC"]:
            sent = sent | {"visibilityData": hidden[0] | {"isHidden": True}}  # v2's, in v1's terms
        assert ("visibilityData" in read) == bool(sent.get("visibilityData"))
        assert_read_from(read, sent)


def test_every_recording_of_a_call_that_we_make_is_read(server, http, recorded):
    replayed = 0
    for exchange in recorded:
        path = urlsplit(exchange["path"]).path
        if exchange["method"] != "GET" or not (call := call_for(http, path)):
            continue
        server.reply = exchange["status"], json.dumps(exchange["response"]).encode()
        if exchange["status"] != 200:
            with pytest.raises({400: BadRequestError, 404: NotFoundError}[exchange["status"]]):
                call()
        elif answer := call():
            assert_answer(answer, exchange["response"])
        assert server.asked == path
        replayed += 1
    assert replayed == 16


def test_every_recorded_error_gives_its_message(recorded):
    errors = [json.dumps(exchange["response"]) for exchange in recorded if exchange["status"] >= 400]
    assert len(errors) == 5
    for error in errors:
        assert f'essage": "{reason_in(error)}"' in error


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("packages/get-package-by-id-response.json", "vendors/1/packages/1"),
        ("packages/get-packages-response.json", "packages"),
        ("packages/get-packages-by-provider-id-empty.json", "packages"),
        ("packages/packages-list.json", "packages"),
        ("resources/get-resource-by-id-success-response.json", "vendors/1/packages/1/titles/1"),
        ("resources/get-resources-by-package-id-response-empty-customer-list.json", "vendors/1/packages/1/titles"),
        ("titles/searchTitles.json", "titles"),
        ("vendors/get-vendor-by-id-response.json", "vendors/1"),
    ],
)
def test_catalogue_stubs(http, stub, name, path):
    sent = stub(name)
    assert_answer(call_for(http, f"/rm/rmaccounts/x/{path}")(), sent)


def test_account_stub_passes_the_credential_check(http, stub):
    stub("proxiescustomlabels/get-success-response.json")
    reports.check_credentials(http)
    assert http.take_request_count() == 1


@pytest.mark.parametrize(
    ("name", "state", "total", "created"),
    [
        ("get-status-completed", State.COMPLETED, 2501, datetime(1999, 12, 31, 23, 59, 59, tzinfo=UTC)),
        ("get-status-none", State.ABSENT, 0, None),
        ("get-transaction-status-completed", State.COMPLETED, 4001, datetime(2020, 1, 17, 20, 10, 28, tzinfo=UTC)),
        ("get-delta-report-status-completed", State.COMPLETED, 3, None),
    ],
)
def test_status_stubs(http, stub, name, state, total, created):
    stub(f"holdings/{name}.json")
    status = reports.status(http, reports.CLASSIC)
    assert (status.state, status.total, status.created) == (state, total, created)


def test_transactions_are_sorted_by_creation(http, stub):
    stub("holdings/get-transaction-list.json")
    assert [(each.id[:8], each.state, each.expires.month) for each in reports.transactions(http)] == [
        ("3eee7e8b", State.COMPLETED, 1),
        ("84113ab0", State.COMPLETED, 2),
    ]


@pytest.mark.parametrize("name", ["get-holdings", "get-delta"])
def test_page_stubs_keep_every_field(http, stub, name):
    sent = stub(f"holdings/{name}.json")["holdings"]
    assert list(Pager(http, reports.CLASSIC, 100, len(sent)).pages(0)) == [
        [
            (
                (str(row["vendor_id"]), row["vendor_name"], row["package_id"], row["package_name"]),
                tuple(row[column].replace("9999-12-31", "") for column in KBART_COLUMNS),
                row["resource_type"],
                row.get("change_type", ""),
            )
            for row in sent
        ]
    ]
