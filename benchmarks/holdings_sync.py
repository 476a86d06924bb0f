"""HoldingsIQ syncs against the simulator, which serves pages that are already encoded."""

from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from uuid import uuid4

import httpx
import orjson

from benchmarks.harness import Bench, Measured, benchmark
from common import bulk
from common.api import valid
from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Simulator

PAGE = 4000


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
            page = http.get("/holdings", params={"format": "kbart2", "count": PAGE, "offset": offset})
            if not (rows := orjson.loads(page.content)["holdings"]):
                return
            columns = {name: "int8" if name == "vendor_id" else "text" for name in rows[0]}
            if offset == 1:
                bulk.execute(f"CREATE TABLE sync_baseline ({', '.join(map(' '.join, columns.items()))})")
            bulk.copy_rows("sync_baseline", columns, (tuple(row.values()) for row in rows))
            offset += PAGE


def _checked(measured: Measured, method: str, **counts: int) -> Measured:
    job = measured.job
    if not job or job.result["method"] != method or any(job.counts[name] != counts[name] for name in counts):
        raise RuntimeError(f"{job} is not the sync that was to be measured: {method}, with {counts}.")
    return measured


@benchmark
def holdings_sync(bench: Bench) -> None:
    """The vendor builds each snapshot and delta before the clock starts, as it does for the baseline."""
    size, changed = bench.size, max(bench.size // 100, 4)
    simulator = Simulator(size)
    vendor, reports = simulator.vendor, simulator.reports
    reports.restage()
    with _served_apart(simulator), bench.measure() as baseline:
        _fetch_and_copy(simulator.url)
    [(copied,)] = bulk.fetch("SELECT count(*) FROM sync_baseline")
    bulk.execute("DROP TABLE sync_baseline")
    if copied != len(vendor.freeze().rows):
        raise RuntimeError(f"The baseline copied {copied:,} rows, which is not what the vendor has.")

    name = f"Benchmark {uuid4().hex[:6]}"
    given = {"name": name, "url": simulator.url, "customer_id": CUSTOMER_ID, "api_key": API_KEY}
    connection = valid(ConnectionForm.with_changes(given)).save_as(None)
    with simulator, bench.api() as api, bench.pages() as pages:
        pages.get("/holdingsiq/changes/").raise_for_status()  # Loads the templates.
        loaded = reports.begin_transaction()
        first = _checked(bench.command("sync_holdings", name), "Full transaction", added=size)
        bench.report("First holdings load", "command", size, first, baseline=baseline.seconds, time_at_most=5)

        with bench.measure() as listed:
            pages.get("/holdingsiq/changes/", params={"connection": connection.pk}).raise_for_status()
        bench.report("Its changes, straight afterwards", "page", size, listed.seconds, seconds_at_most=0.2)

        before = vendor.freeze()
        vendor.drift(changed)
        reports.work_out_delta(loaded, reports.begin_transaction())
        delta = bench.job(lambda: api.post(f"/api/connections/{connection.pk}/syncs", json={}))
        counts = list(zip(before.count, vendor.freeze().count, strict=True))
        added, removed = (
            sum(not old and new > 0 for old, new in counts),
            sum(old > 0 and not new for old, new in counts),
        )
        _checked(delta, "Delta", added=added, removed=removed)
        bench.report("1% delta, against the first load", "API", size, delta, baseline=first.seconds, time_at_most=0.1)

        connection.note(strategy="classic")
        reports.restage()
        # That it finds nothing to change also proves the delta's updates.
        again = bench.command("sync_holdings", name)
        _checked(again, "Classic snapshot", added=0, updated=0, removed=0, unchanged=size + added - removed)
        bench.report("Unchanged holdings reload", "command", size, again, baseline=baseline.seconds, time_at_most=2.5)
