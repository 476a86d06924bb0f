"""The simulator's HTTP side: routes, credentials, the quota and faults."""

import re
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Self
from urllib.parse import parse_qsl, urlsplit

import orjson

from holdings.holdingsiq.simulator.lookups import Lookups
from holdings.holdingsiq.simulator.replies import Query, Refusal, Reply, json_reply
from holdings.holdingsiq.simulator.reports import NEVER_STAGED, Reports
from holdings.holdingsiq.simulator.switches import Fault, FaultKind, Switches
from holdings.holdingsiq.simulator.vendor import Vendor

CUSTOMER_ID = "simulated"
API_KEY = "simulator-key"
PREFIX = f"/rm/rmaccounts/{CUSTOMER_ID}"
LIMIT_EXCEEDED = json_reply({"message": "Limit Exceeded"}, 429)
GATEWAY_PAGE = b"<html><body>The gateway did not get an answer.</body></html>"
SPOILED: dict[FaultKind, Reply] = {
    "429": LIMIT_EXCEEDED,
    "html": Reply(200, GATEWAY_PAGE),
    "redirect": Reply(302),
    "empty_status": Reply(200),
    "none_status": json_reply(NEVER_STAGED),
}


class Simulator:
    """Serves from a thread of this process while it is entered. Hold `lock` to change `vendor`
    while a client may be at work."""

    def __init__(self, holdings: int, *, port: int = 0, seed: int = 0, switches: Switches | None = None) -> None:
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.simulator = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"
        self.switches = switches or Switches()
        self.faults: list[Fault] = []
        self.requests: list[str] = []  # "METHOD /path?query", without the account's prefix
        self.lock = threading.Lock()
        self.vendor = Vendor(holdings, seed)
        self.reports = reports = Reports(self.vendor, self.switches)
        lookups = Lookups(self.vendor, self.switches)
        package = r"/vendors/(\d+)/packages/(\d+)"
        self._routes: dict[str, Callable[..., Reply]] = {
            "GET /": lookups.account,
            "POST /holdings": reports.post_snapshot,
            "GET /holdings/status": reports.snapshot_status,
            "GET /holdings": reports.snapshot_page,
            "POST /reports/holdings": reports.post_transaction,
            "GET /reports/holdings/transactions": reports.list_transactions,
            "GET /reports/holdings/transactions/([^/]+)/status": reports.transaction_status,
            "GET /reports/holdings/transactions/([^/]+)": reports.transaction_page,
            "POST /reports/holdings/deltas": reports.post_delta,
            "GET /reports/holdings/deltas/([^/]+)/status": reports.delta_status,
            "GET /reports/holdings/deltas/([^/]+)": reports.delta_page,
            "GET /packages": lookups.packages,
            "GET /titles": lookups.titles,
            r"GET /vendors/(\d+)": lookups.provider,
            f"GET {package}": lookups.package,
            f"GET {package}/titles": lookups.package_titles,
            rf"GET {package}/titles/(\d+)": lookups.resource,
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        self.vendor.file.close()

    def serve_forever(self) -> None:
        with self:
            threading.Event().wait()

    def answer(self, method: str, target: str, key: str, body: bytes) -> tuple[Reply, FaultKind | None]:
        address = urlsplit(target)
        request = f"{method} {address.path.removeprefix(PREFIX)}"
        query = dict(parse_qsl(address.query)) | (orjson.loads(body) if body else {})
        with self.lock:
            self.requests.append(f"{method} {target.removeprefix(PREFIX)}")
            fault = next((fault.kind for fault in self.faults if fault.strikes(request)), None)
            try:
                if key != API_KEY:
                    raise Refusal(403, 1003, "User is not authorized to access this resource")
                if not address.path.startswith(f"{PREFIX}/"):
                    raise Refusal(404, 1001, "Customer not found")
                return self._spoil(request, query, fault), fault
            except Refusal as refusal:
                return refusal.reply, fault

    def _spoil(self, request: str, query: Query, fault: FaultKind | None) -> Reply:
        if self.switches.quota is not None:
            if not self.switches.quota:
                return LIMIT_EXCEEDED
            self.switches.quota -= 1
        if fault in SPOILED:
            return SPOILED[fault]
        if fault and fault.isdecimal():
            # Echoing the key lets tests prove that the client never passes it on.
            raise Refusal(int(fault), 1000, f"Simulated fault for key {API_KEY}")
        if fault == "swap":
            self.vendor.drift(3)
            self.reports.restage()
        self.reports.fault = fault
        reply = self._route(request, query)
        return Reply(504, GATEWAY_PAGE) if fault == "lost_reply" else reply

    def _route(self, request: str, query: Query) -> Reply:
        if " /reports/" in request and self.switches.transactions != "offered":
            raise Refusal(int(self.switches.transactions), 1000, "Not available to this customer")
        for pattern, respond in self._routes.items():
            if match := re.fullmatch(pattern, request):
                return respond(query, *match.groups())
        raise Refusal(404, 1001, "No such call")


class _Server(ThreadingHTTPServer):
    simulator: Simulator


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # clients get killed, in drills on purpose
            super().handle()

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = self.headers.get("x-api-key", "")
        reply, fault = self.server.simulator.answer(self.command, self.path, key, body)
        self.close_connection = fault in ("stall", "cut")
        if fault == "stall":
            self.rfile.read(1)
            return
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply.body)))
        if fault == "redirect":
            self.send_header("Location", f"{self.server.simulator.url}/elsewhere")
        self.end_headers()
        self.wfile.write(reply.body[: len(reply.body) // 2] if fault == "cut" else reply.body)

    do_POST = do_GET

    def log_message(self, *args: object, **kwargs: object) -> None:
        """Requests are kept in `Simulator.requests` instead."""
