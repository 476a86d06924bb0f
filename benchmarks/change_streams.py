"""Change streams: a first delivery, a few changes among many, and what streams cost the writers."""

import time

from benchmarks import kbart_load, marc_data
from benchmarks.harness import Bench, Measured, benchmark
from benchmarks.holdings_data import large_package
from changes.delivery import Delivery
from changes.models import Stream
from common import bulk
from holdings.annotating import tag_holdings

CHANGED = 1000
STREAMS = 10


def _stream(items: str, filter_: str = "") -> Stream:
    return Stream.objects.create(name=f"Benchmark {time.time_ns()}", items=items, filter=filter_)


def _run(bench: Bench, *command: object) -> Measured:
    """Run an export, and remove its copy of the files."""
    folder = bench.folder / "changes"
    measured = bench.command(*command, "--output", folder)
    for file in folder.iterdir():
        file.unlink()
    return measured


@benchmark
def change_streams(bench: Bench) -> None:
    package = large_package(bench.size)
    stream = _stream("holdings", f"package={package.pk}")
    full = _run(bench, "export_package", package.pk).seconds
    first = _run(bench, "export_changes", stream.name)
    assert first.job
    assert first.job.counts["new"] == bench.size
    bench.report("First delivery of holdings", "command", bench.size, first, baseline=full, time_at_most=3)

    ids = list(package.holdings.order_by("pk").values_list("pk", flat=True))
    changed = tag_holdings(ids[:: max(len(ids) // CHANGED, 1)][:CHANGED], add=[stream.name])
    bulk.execute("VACUUM ANALYZE changes_marker")
    baseline = bench.psql(f"""
        SELECT item.id FROM holdings_holding item
        LEFT JOIN changes_marker marker ON marker.stream_id = {stream.pk} AND marker.item_id = item.id
        WHERE item.package_id = {package.pk}
          AND marker.version IS DISTINCT FROM item.own_version + {package.titles_version}
    """)
    with bench.measure() as finding, Delivery(stream.pk) as delivery:
        assert delivery.counts == {"NEW": 0, "MODIFIED": changed, "DELETED": 0}
    bench.report(f"Find {changed:,} changes", "Python", bench.size, finding, baseline=baseline, time_at_most=2)
    few = _run(bench, "export_changes", stream.name)
    bench.report(f"Find and export {changed:,} changes", "command", bench.size, few, baseline=baseline)
    stream.delete()


@benchmark
def change_streams_marc(bench: Bench) -> None:
    marc_data.loaded(bench, "authority")
    stream = _stream("authorities")
    full = _run(bench, "export_marc", "--all", "--type", "authority")
    first = _run(bench, "export_changes", stream.name)
    assert first.job
    assert full.job
    assert first.job.total == full.job.total
    bench.report(
        "First delivery of authorities", "command", first.job.total, first, baseline=full.seconds, time_at_most=3
    )
    stream.delete()


@benchmark
def writing_beside_streams(bench: Bench) -> None:
    """The same writes without streams and with ten. A KBART load and a sync share their loader."""
    size = max(bench.size // 20, 1)
    title_list = kbart_load.write_list(bench.folder / "beside.txt", size, seed=8)
    records = marc_data.file_of(bench, "authority", size, start=3 * bench.size)

    def write() -> dict[str, Measured]:
        return {
            "Load holdings": kbart_load.load(bench, title_list, f"Beside {time.time_ns()}"),
            "Import authorities": bench.command("import_marc", records, "--profile", "create-all"),
        }

    alone = write()
    streams = [_stream(items) for items in ("holdings", "records") * (STREAMS // 2)]
    for stream in streams:
        with Delivery(stream.pk) as delivery:
            delivery.consume()
    for work, measured in write().items():
        bench.report(f"{work} with {STREAMS} streams", "command", size, measured, baseline=alone[work].seconds)
    for stream in streams:
        stream.delete()
