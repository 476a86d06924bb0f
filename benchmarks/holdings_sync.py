"""HoldingsIQ syncs against the simulator, which serves pages that are already encoded."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context

import httpx
import orjson

from benchmarks.harness import API, COMMAND, Bench, Post, Ways, benchmark, each_interface
from benchmarks.pages import report_idle
from common import bulk
from common.api import valid
from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.models import Connection
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Simulator

PAGE_ROWS = 4000


@contextmanager
def _served_apart(simulator: Simulator) -> Iterator[None]:
    """From a fork, so that the baseline is not slowed by sharing an interpreter with the simulator."""
    server = get_context("fork").Process(target=simulator.serve_forever)
    server.start()
    try:
        yield
    finally:
        server.kill()
        server.join()


def _fetch_and_copy(url: str) -> None:
    """The sync baseline: the classic snapshot's pages, decoded and copied into an unindexed table."""
    account = f"{url}/rm/rmaccounts/{CUSTOMER_ID}"
    with httpx.Client(base_url=account, headers={"x-api-key": API_KEY}, timeout=None, trust_env=False) as http:
        offset = 1
        while True:
            page = http.get("/holdings", params={"format": "kbart2", "count": PAGE_ROWS, "offset": offset})
            if not (rows := orjson.loads(page.content)["holdings"]):
                return
            columns = {name: "int8" if name == "vendor_id" else "text" for name in rows[0]}
            if offset == 1:
                bulk.execute(f"CREATE TABLE sync_baseline ({', '.join(map(' '.join, columns.items()))})")
            bulk.copy_rows("sync_baseline", columns, (tuple(row.values()) for row in rows))
            offset += PAGE_ROWS


def _baseline(bench: Bench, simulator: Simulator) -> float:
    simulator.reports.restage()
    with _served_apart(simulator), bench.measure() as baseline:
        _fetch_and_copy(simulator.url)
    [(copied,)] = bulk.fetch("SELECT count(*) FROM sync_baseline")
    bulk.execute("DROP TABLE sync_baseline")
    if copied != len(simulator.vendor.freeze().rows):
        raise RuntimeError(f"The baseline copied {copied:,} rows, which is not what the vendor has.")
    return baseline.seconds


def connect(simulator: Simulator) -> Connection:
    given = {"name": f"Benchmark {time.time_ns()}", "url": simulator.url, "customer_id": CUSTOMER_ID}
    return valid(ConnectionForm.with_changes(given | {"api_key": API_KEY})).save_as(None)


def _syncing(connection: Connection) -> Ways:
    page, api = Post(f"/holdingsiq/{connection.pk}/sync/"), Post(f"/api/connections/{connection.pk}/syncs")
    return Ways(page, api, ("sync_holdings", connection.name))


@benchmark
def holdings_sync(bench: Bench) -> None:
    """The vendor builds each transaction and delta before the clock starts, as it does for the baseline."""
    size, simulator = bench.size, Simulator(bench.size)
    vendor, reports = simulator.vendor, simulator.reports
    baseline, connection = _baseline(bench, simulator), connect(simulator)
    ways = _syncing(connection)
    with simulator:
        loaded = reports.prepare_transaction()
        first = bench.run(COMMAND, ways, method="Full transaction", added=size)
        bench.report("First holdings load", COMMAND, size, first, baseline=baseline, time_at_most=5)
        listed = "/title-changes/?new_packages=on"
        changes = [listed, f"{listed}&connection={connection.pk}", "/api/sync-changes"]
        searches = [f"{listed}&q={word}" for word in ("journal", "of", "xylophone", "0028-0836")]
        pages = ["/holdingsiq/", connection.get_absolute_url(), first.job.get_absolute_url(), *changes]
        report_idle(
            bench, size, {"A sync and its changes, straight after it": pages, "Those changes, searched": searches}
        )

        before = vendor.freeze()
        vendor.drift(bench.size // 100)
        reports.work_out_delta(loaded, reports.prepare_transaction())
        counts = list(zip(before.count, vendor.freeze().count, strict=True))
        added = sum(not old and new > 0 for old, new in counts)
        removed = sum(old > 0 and not new for old, new in counts)
        delta = bench.run(API, ways, method="Delta", added=added, removed=removed)
        bench.report("1% delta, against the first load", API, size, delta, baseline=first.seconds, time_at_most=0.1)

        connection.note(strategy="classic")
        # That it finds nothing to change also proves the delta's updates.
        same = {"added": 0, "updated": 0, "removed": 0, "unchanged": size + added - removed}
        again = bench.run(COMMAND, ways, method="Classic snapshot", **same)
        bench.report("Unchanged holdings reload", COMMAND, size, again, baseline=baseline, time_at_most=2.5)


@benchmark
def sync_interfaces(bench: Bench) -> None:
    for size, interface in each_interface(bench.part(100)):
        simulator = Simulator(size)
        baseline = _baseline(bench, simulator)
        with simulator:
            simulator.reports.prepare_transaction()
            measured = bench.run(interface, _syncing(connect(simulator)), added=size)
        bench.report("First holdings load", interface, size, measured, baseline=baseline)
