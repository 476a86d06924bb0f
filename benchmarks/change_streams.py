"""Change streams: a first delivery, a few changes among many, and what streams cost the writers."""

import time
from operator import attrgetter
from statistics import median

from benchmarks.harness import API, COMMAND, Bench, Measured, Post, Ways, benchmark, discard_files, each_interface
from benchmarks.holdings_data import package_of
from benchmarks.holdings_sync import connect
from benchmarks.marc_data import file_of, loaded, unseen
from benchmarks.pages import report_idle
from catalog.keys import AUTHORITY
from changes import service
from changes.collectors import MemoryCollector
from changes.delivery import Delivery
from changes.models import Stream
from common import bulk
from holdings.annotating import tag_holdings
from holdings.holdingsiq.simulator import Simulator
from holdings.models import Package

CHANGED = 1000
STREAMS = 10
ROUNDS = 5


def _stream(items: str, filter_: str = "") -> Stream:
    return Stream.objects.create(name=f"Benchmark {time.time_ns()}", items=items, filter=filter_)


def _delivering(bench: Bench, stream: Stream) -> Ways:
    page, api = Post(f"/feeds/streams/{stream.pk}/export/"), Post(f"/api/streams/{stream.pk}/exports")
    return Ways(page, api, ("export_changes", stream.name, "--output", bench.output))


def _first_delivery(
    bench: Bench, interface: str, stream: Stream, size: int, full_export: Post, target: float | None
) -> float:
    """Returns the baseline: the seconds of a full export of the same items."""
    full = bench.run(API, Ways(full_export, full_export), exported=size)
    first = bench.run(interface, _delivering(bench, stream), new=size)
    work = f"First delivery of {stream.items}"
    bench.report(work, interface, size, first, baseline=full.seconds, time_at_most=target)
    discard_files(full.job)
    discard_files(first.job)
    return full.seconds


def _deliver_package(bench: Bench, interface: str, size: int, target: float | None = None) -> tuple[Stream, float]:
    pk = package_of(bench, size).pk
    stream = _stream("holdings", f"package={pk}")
    return stream, _first_delivery(
        bench, interface, stream, size, Post("/api/exports/eholdings", packages=[pk]), target
    )


def _catch_up(stream: Stream) -> None:
    with Delivery(stream.pk) as delivery:
        delivery.consume()


def _find_changes(bench: Bench, stream: Stream, package: Package) -> tuple[float, int]:
    """The median seconds to find changes that nothing has yet looked at, and their number. The last stay pending."""
    ids, rounds = list(package.holdings.order_by("pk").values_list("pk", flat=True)), []
    for turn in range(ROUNDS):
        if turn:
            _catch_up(stream)
        changed = tag_holdings(ids[turn :: max(len(ids) // CHANGED, 1)][:CHANGED], add=[f"{stream.name} {turn}"])
        start = time.perf_counter()
        service.collect_changes(stream.pk, found := MemoryCollector())
        rounds.append(time.perf_counter() - start)
        assert [change.type for change in found.changes] == ["MODIFIED"] * changed
    return median(rounds), changed


@benchmark
def change_streams(bench: Bench) -> None:
    for size, interface in each_interface(bench.part(100)):
        _deliver_package(bench, interface, size)[0].delete()
    # First, so that when this runs alone the table too is a tenth of the size.
    tenth = package_of(bench, bench.part(10))
    stream = _stream("holdings", f"package={tenth.pk}")
    _catch_up(stream)
    in_a_tenth, changed = _find_changes(bench, stream, tenth)
    bench.report(f"Find {changed:,} changes", "Python", bench.part(10), in_a_tenth)
    stream.delete()

    size, package = bench.size, package_of(bench, bench.size)
    stream, full = _deliver_package(bench, COMMAND, size, target=3)

    seconds, changed = _find_changes(bench, stream, package)
    bulk.execute("VACUUM ANALYZE changes_marker")
    baseline = bench.psql(f"""
        SELECT item.id FROM holdings_holding item
        LEFT JOIN changes_marker marker ON marker.stream_id = {stream.pk} AND marker.item_id = item.id
        WHERE item.package_id = {package.pk}
          AND marker.version IS DISTINCT FROM item.own_version + {package.titles_version}
    """)
    work = f"Find {changed:,} changes"
    bench.report(work, "Python", size, seconds, baseline=baseline, time_at_most=0.1)
    bench.report(f"{work}, against a tenth of the items", "Python", size, seconds, baseline=in_a_tenth, time_at_most=2)
    here = f"/feeds/streams/{stream.pk}/"
    pages = {
        "Streams and saved exports": ["/feeds/", here, "/api/streams"],
        "A stream's pending changes, fetched after its page": [f"{here}preview/"],
    }
    report_idle(bench, size, pages)
    few = bench.run(COMMAND, _delivering(bench, stream), modified=changed, total=changed)
    bench.report(f"Find, export and consume {changed:,} changes", COMMAND, size, few, baseline=baseline)

    service.delete_markers(stream.pk)
    bulk.execute("VACUUM changes_marker")
    with bench.measure() as whole:
        service.collect_changes(stream.pk, service.consume_changes)
    assert stream.markers.count() == size
    bench.report("First collect and consume", "Python", size, whole.seconds, baseline=full, time_at_most=3)
    stream.delete()


@benchmark
def change_streams_marc(bench: Bench) -> None:
    loaded(bench, AUTHORITY)
    stream = _stream("authorities")
    size = stream.kind.current(stream.kind.all_items(), "").count()
    _first_delivery(bench, API, stream, size, Post("/api/marc-exports", source="all", record_type=AUTHORITY), 3)
    stream.delete()


def _switch_triggers(way: str) -> None:
    """Those that write to the journal."""
    triggers = "SELECT tgrelid::regclass::text, tgname::text FROM pg_trigger WHERE tgfoid = 'changes_note'::regproc"
    for table, name in bulk.fetch(triggers):
        bulk.execute(f"ALTER TABLE {table} {way} TRIGGER {name}")


@benchmark
def writing_beside_streams(bench: Bench) -> None:
    """An import and a sync that change every item, without streams and then with ten that have consumed them.

    The baselines also lack the journal's triggers. The store's one statement for each batch cannot be left out.
    """
    size, start = bench.part(50), unseen()
    with Simulator(size) as simulator:
        connection = connect(simulator)

        def write(revision: int) -> dict[str, Measured]:
            counts = {"updated" if revision else "total": size}
            records = file_of(bench, AUTHORITY, size, start=start, revision=revision)
            for place in simulator.vendor.selected():
                simulator.vendor.move_url(place)
            simulator.reports.begin_transaction()
            return {
                "Import authorities": bench.command("import_marc", records, **counts),
                "Sync holdings": bench.command("sync_holdings", connection.name, "--full", **counts),
            }

        def quickest(revisions: range) -> dict[str, Measured]:
            """Or the baseline alone would pay for the workers' first use of this code."""
            rounds = [write(revision) for revision in revisions]
            return {work: min((each[work] for each in rounds), key=attrgetter("seconds")) for work in rounds[0]}

        write(0)
        _switch_triggers("DISABLE")
        try:
            alone = quickest(range(1, 4))
        finally:
            _switch_triggers("ENABLE")
            bulk.execute("DELETE FROM changes_bookmark")
        synced = "&".join(f"package={package.pk}" for package in connection.packages)
        streams = [_stream(*each) for each in [("holdings", synced), ("authorities", "")] * (STREAMS // 2)]
        for stream in streams:
            _catch_up(stream)
        for work, measured in quickest(range(4, 7)).items():
            against = {"baseline": alone[work].seconds, "time_at_most": 1.1}
            bench.report(f"{work} with {STREAMS} streams", COMMAND, size, measured, **against)
    for stream in streams:
        stream.delete()
