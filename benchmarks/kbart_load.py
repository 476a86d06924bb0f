"""Loading KBART lists, against the sync baseline: JSON pages decoded and copied into a bare table."""

import time
from functools import cache
from itertools import islice
from pathlib import Path

import orjson

from benchmarks.harness import API, COMMAND, SMALL, Bench, benchmark, each_interface
from benchmarks.holdings_data import list_of, load, loading
from common import bulk, tables

REAL_LIST, REAL_ROWS = "kbart/span_library_holdings_kbart.txt.gz", 72_056
PAGE_ROWS = 5000
BASELINE_ROWS = 100_000


@benchmark
def kbart_load(bench: Bench) -> None:
    for size, interface in each_interface(REAL_ROWS):
        path, target = (list_of(bench, size), None) if size == SMALL else (bench.shared_data / REAL_LIST, 12)
        ways, baseline = loading(path, f"List {time.time_ns()}"), _sync_baseline(path, size)
        measured = bench.run(interface, ways, failed=0, **{"added" if size == SMALL else "total": size})
        work = "Load a KBART list" if size == SMALL else "Load a real KBART list"
        bench.report(work, interface, size, measured, baseline=baseline, time_at_most=target)
    again = bench.run(COMMAND, ways, total=size, added=0, updated=0, withdrawn=0, failed=0)
    bench.report("Load it again, unchanged", COMMAND, size, again, baseline=baseline)


@benchmark
def kbart_load_large(bench: Bench) -> None:
    """These are the packages that later benchmarks read."""
    for size in (bench.part(10), bench.size):
        baseline = _sync_baseline(list_of(bench, size), size)
        bench.report("Load a KBART list", API, size, load(bench, size), baseline=baseline)


@cache
def _sync_baseline(path: Path, size: int) -> float:
    """The better of two timings of the list's first rows, scaled to the size."""
    columns, *rows = (cells for _, cells in islice(tables.rows(path), BASELINE_ROWS + 1))
    pages = [
        orjson.dumps([dict(zip(columns, cells, strict=True)) for cells in page])
        for page in bulk.batched(rows, PAGE_ROWS)
    ]
    return min(_decode_and_copy(columns, pages) for _ in range(2)) * size / len(rows)


def _decode_and_copy(columns: list[str], pages: list[bytes]) -> float:
    bulk.execute(f"CREATE TABLE kbart_baseline ({', '.join(f'{name} text' for name in columns)})")
    start = time.perf_counter()
    decoded = ([row[name] for name in columns] for page in pages for row in orjson.loads(page))
    bulk.copy_rows("kbart_baseline", dict.fromkeys(columns, "text"), decoded)
    seconds = time.perf_counter() - start
    bulk.execute("DROP TABLE kbart_baseline")
    return seconds
