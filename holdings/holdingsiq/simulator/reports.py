"""The calls that stage and download holdings: classic snapshots, transactions and deltas."""

import random
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import orjson

from holdings.holdingsiq.simulator.deltas import write_delta
from holdings.holdingsiq.simulator.replies import Query, Refusal, Reply, json_reply, paging
from holdings.holdingsiq.simulator.switches import FaultKind, Offset, Switches
from holdings.holdingsiq.simulator.vendor import Selection, Vendor

TRANSACTION_LIFE = timedelta(days=30)
NO_FILTERS = {"packageIds": "", "resourceTypeIds": ""}
NEVER_STAGED = {"status": "None", "created": None, "totalCount": 0}


@dataclass
class Build:
    """Something that the service takes a while to make."""

    selection: Selection
    rows: Sequence[int]
    created: datetime
    polls_left: int
    fails: bool

    def status(self, running: str, done: str, failed: str) -> str:
        return running if self.polls_left else failed if self.fails else done

    def poll(self) -> None:
        self.polls_left = max(self.polls_left - 1, 0)

    @property
    def expires(self) -> datetime:
        return self.created + TRANSACTION_LIFE


def _stamp(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(" ", "milliseconds")


class Reports:
    def __init__(self, vendor: Vendor, switches: Switches) -> None:
        self.vendor = vendor
        self.switches = switches
        self.snapshot: Build | None = None
        self.transactions: dict[str, Build] = {}
        self.deltas: dict[str, tuple[Build, dict[str, str]]] = {}
        self._delta_rows: dict[tuple[str, str], list[int]] = {}
        self._prepared = ""
        self.fault: FaultKind | None = None  # what spoils the request being answered

    def age(self, by: timedelta) -> None:
        """Let time pass: what was being built is finished, and everything is older."""
        for build in filter(None, [self.snapshot, *self.transactions.values()]):
            build.created, build.polls_left = build.created - by, 0

    def restage(self) -> None:
        self.snapshot = self._stage()

    def begin_transaction(self) -> str:
        key = str(uuid.uuid4())
        self.transactions[key] = self._stage()
        return key

    def prepare_transaction(self) -> str:
        """Build now what the next request for a transaction will get, so that a benchmark need not time it."""
        self._prepared = self.begin_transaction()
        return self._prepared

    def work_out_delta(self, previous: str, current: str) -> list[int]:
        old, new = self._transaction(previous).selection, self._transaction(current).selection
        if (previous, current) not in self._delta_rows:
            self._delta_rows[previous, current] = write_delta(self.vendor.file, old, new, self.switches)
        return self._delta_rows[previous, current]

    def post_snapshot(self, query: Query) -> Reply:
        if self.snapshot and self.snapshot.polls_left and query.get("force") != "true":
            raise Refusal(409, 1010, "Snapshot in progress")
        self.restage()
        return Reply(202)

    def snapshot_status(self, query: Query) -> Reply:
        if not (build := self.snapshot):
            return json_reply(NEVER_STAGED)
        status = build.status(self.switches.running_status, "Completed", "Failed")
        build.poll()
        total = self._total(build) if status == "Completed" else None
        return json_reply({"status": status, "created": _stamp(build.created), "totalCount": total})

    def snapshot_page(self, query: Query) -> Reply:
        if not self.snapshot:
            raise Refusal(404, 1001, "Snapshot not found")
        return self._page(self.snapshot, query, self.switches.holdings_offset, {})

    def post_transaction(self, query: Query) -> Reply:
        if any(build.polls_left for build in self.transactions.values()):
            raise Refusal(409, 1010, "Snapshot in progress")
        key, self._prepared = self._prepared or self.begin_transaction(), ""
        self.transactions[key].created = datetime.now(UTC)
        return json_reply({"transactionId": key}, 202)

    def list_transactions(self, query: Query) -> Reply:
        listed = [
            {"transactionId": key, **self._describe(build)}
            for key, build in sorted(self.transactions.items())
            if self.switches.list_expired or build.expires > datetime.now(UTC)
        ]
        return json_reply({"transactionIds": listed})

    def transaction_status(self, query: Query, key: str) -> Reply:
        build = self._transaction(key)
        described = self._describe(build)
        build.poll()
        counted = self.switches.transaction_total and described["status"] == "Complete"
        return json_reply({**described, "totalCount": str(self._total(build)) if counted else ""})

    def transaction_page(self, query: Query, key: str) -> Reply:
        return self._page(self._transaction(key), query, self.switches.transaction_offset, {})

    def post_delta(self, query: Query) -> Reply:
        between = {name: query.get(name, "") for name in ("previousSnapshotId", "currentSnapshotId")}
        previous, current = between.values()
        rows, new = self.work_out_delta(previous, current), self._transaction(current).selection
        fails = self.switches.failing_deltas > 0
        self.switches.failing_deltas -= fails
        key = str(uuid.uuid4())
        build = Build(new, rows, datetime.now(UTC), self.switches.build_polls, fails)
        self.deltas[key] = build, between
        return Reply(202, orjson.dumps(key) + b"\n" if self.switches.quote_delta_id else key.encode())

    def delta_status(self, query: Query, key: str) -> Reply:
        build, between = self._delta(key)
        status = build.status("IN_PROGRESS", "COMPLETED", "FAILED")
        build.poll()
        total = str(len(build.rows))
        return json_reply({"status": status, "totalCount": total, **between, **NO_FILTERS})

    def delta_page(self, query: Query, key: str) -> Reply:
        build, _ = self._delta(key)
        envelope = {"count": paging(query, 4000)[0], "totalCount": len(build.rows), **NO_FILTERS}
        return self._page(build, query, self.switches.delta_offset, envelope)

    def _stage(self) -> Build:
        fails = self.switches.failing_snapshots > 0
        self.switches.failing_snapshots -= fails
        self.vendor.drift(self.switches.drift)
        selection = self.vendor.freeze()
        return Build(selection, selection.rows, datetime.now(UTC), self.switches.build_polls, fails)

    def _total(self, build: Build) -> int:
        by_row = self.switches.total_counts == "rows"
        return len(build.rows) if by_row else build.selection.resources()

    def _describe(self, build: Build) -> dict[str, str]:
        return {
            "status": build.status("In Progress", "Complete", "Failed"),
            "creationDate": _stamp(build.created),
            "expirationDate": _stamp(build.expires),
            **NO_FILTERS,
        }

    def _transaction(self, key: str) -> Build:
        build = self.transactions.get(key)
        if not build or build.expires <= datetime.now(UTC):
            raise Refusal(404, 1001, "Transaction not found")
        return build

    def _delta(self, key: str) -> tuple[Build, dict[str, str]]:
        if key not in self.deltas:
            raise Refusal(404, 1001, "Delta not found")
        return self.deltas[key]

    def _page(self, build: Build, query: Query, meaning: Offset, envelope: dict[str, object]) -> Reply:
        count, offset = paging(query, 4000)
        if query.get("format") != "kbart2":
            raise Refusal(400, 1005, "Parameter format is required.")
        if build.polls_left or build.fails:
            raise Refusal(409, 1010, "Snapshot is not complete")
        start = {"rows": offset - 1, "pages": (offset - 1) * count, "ignored": 0}[meaning]
        if start >= len(build.rows) and self.switches.past_the_end == "400":
            raise Refusal(400, 1006, "Parameter offset is out of range.")
        if self.fault == "shifted_page":
            start = max(start - 2, 0)
        rows = build.rows
        if not self.switches.stable_order:  # the head stays put, which is enough to fool a probe
            shuffler = random.Random(start)
            rows = [*rows[:4], *shuffler.sample(rows[4:], len(rows[4:]))]
        numbers = rows[start : start + count]
        body = self.vendor.file.read(numbers[:-1] if self.fault == "short_page" else numbers)
        head = orjson.dumps({"offset": offset, "format": "KBART2", **envelope})[:-1]
        return Reply(200, b'%s,"holdings":[%s]}' % (head, self._respell(body)))

    def _respell(self, body: bytes) -> bytes:
        switches = self.switches
        if not (switches.open_end or switches.misspell_preceding or switches.vendor_id_as_text):
            return body
        rows = orjson.loads(b"[%s]" % body)
        for row in rows:
            if row["date_first_issue_online"] and not row["date_last_issue_online"]:
                row["date_last_issue_online"] = switches.open_end
            if switches.misspell_preceding:
                row["preceeding_publication_title_id"] = row.pop("preceding_publication_title_id")
            if switches.vendor_id_as_text:
                row["vendor_id"] = str(row["vendor_id"])
        return orjson.dumps(rows)[1:-1]
