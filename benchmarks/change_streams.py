"""Change streams: a first delivery, a few changes among many, and what streams cost the writers."""

import time

from benchmarks import marc_data
from benchmarks.harness import Bench, Measured, benchmark
from benchmarks.holdings_data import large_package
from changes import service
from changes.collectors import MemoryCollector
from changes.delivery import Delivery
from changes.models import Stream
from common import bulk
from common.api import valid
from holdings.annotating import tag_holdings
from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.simulator import API_KEY, CUSTOMER_ID, Simulator

CHANGED = 1000
STREAMS = 10


def _stream(items: str, filter_: str = "") -> Stream:
    return Stream.objects.create(name=f"Benchmark {time.time_ns()}", items=items, filter=filter_)


def _run(bench: Bench, *command: object, **counts: int) -> Measured:
    """Run a command, check its counts, and remove its copy of any files."""
    folder = bench.folder / "changes"
    measured = bench.command(*command, "--output", folder)
    assert measured.job
    assert counts.items() <= measured.job.counts.items(), measured.job.counts
    for file in folder.iterdir():
        file.unlink()
    return measured


@benchmark
def change_streams(bench: Bench) -> None:
    size, package = bench.size, large_package(bench.size)
    stream = _stream("holdings", f"package={package.pk}")
    full = _run(bench, "export_package", package.pk, exported=size).seconds
    first = _run(bench, "export_changes", stream.name, new=size)
    bench.report("First delivery of holdings", "command", size, first, baseline=full, time_at_most=3)

    ids = list(package.holdings.order_by("pk").values_list("pk", flat=True))
    changed = tag_holdings(ids[:: max(size // CHANGED, 1)][:CHANGED], add=[stream.name])
    bulk.execute("VACUUM ANALYZE changes_marker")
    baseline = bench.psql(f"""
        SELECT item.id FROM holdings_holding item
        LEFT JOIN changes_marker marker ON marker.stream_id = {stream.pk} AND marker.item_id = item.id
        WHERE item.package_id = {package.pk}
          AND marker.version IS DISTINCT FROM item.own_version + {package.titles_version}
    """)
    with bench.measure() as finding:
        service.collect_changes(stream.pk, found := MemoryCollector())
    assert [change.type for change in found.changes] == ["MODIFIED"] * changed
    bench.report(f"Find {changed:,} changes", "Python", size, finding, baseline=baseline, time_at_most=2)
    few = _run(bench, "export_changes", stream.name, modified=changed)
    bench.report(f"Find, export and consume {changed:,} changes", "command", size, few, baseline=baseline)

    service.delete_markers(stream.pk)
    bulk.execute("VACUUM changes_marker")
    with bench.measure() as whole:
        service.collect_changes(stream.pk, service.consume_changes)
    assert stream.markers.count() == size
    bench.report("First collect and consume", "Python", size, whole, baseline=full, time_at_most=3)
    stream.delete()


@benchmark
def change_streams_marc(bench: Bench) -> None:
    marc_data.loaded(bench, "authority")
    stream = _stream("authorities")
    size = stream.kind.current(stream.kind.all_items(), "").count()
    full = _run(bench, "export_marc", "--all", "--type", "authority", exported=size).seconds
    first = _run(bench, "export_changes", stream.name, new=size)
    bench.report("First delivery of authorities", "command", size, first, baseline=full, time_at_most=3)
    stream.delete()


@benchmark
def writing_beside_streams(bench: Bench) -> None:
    """An import and a sync that change every item, without streams and then with ten that have consumed them."""
    size = max(bench.size // 50, 1)
    name = f"Beside {time.time_ns()}"
    with Simulator(size) as simulator:
        given = {"name": name, "url": simulator.url, "customer_id": CUSTOMER_ID, "api_key": API_KEY}
        connection = valid(ConnectionForm.with_changes(given)).save_as(None)

        def write(revision: int) -> dict[str, Measured]:
            counts = {"updated": size} if revision else {}
            records = marc_data.file_of(bench, "authority", size, start=30 * bench.size, revision=revision)
            for place in simulator.vendor.selected():
                simulator.vendor.move_url(place)
            simulator.reports.begin_transaction()
            return {
                "Import authorities": _run(bench, "import_marc", records, **counts),
                "Sync holdings": _run(bench, "sync_holdings", name, "--full", **counts),
            }

        write(0)
        alone = write(1)
        synced = "&".join(f"package={package.pk}" for package in connection.packages)
        streams = [_stream(*each) for each in [("holdings", synced), ("authorities", "")] * (STREAMS // 2)]
        for stream in streams:
            with Delivery(stream.pk) as delivery:
                delivery.consume()
        for work, measured in write(2).items():
            bench.report(f"{work} with {STREAMS} streams", "command", size, measured, baseline=alone[work].seconds)
    for stream in streams:
        stream.delete()
