"""Loading KBART lists, against the sync baseline: JSON pages decoded and copied into a bare table."""

import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import orjson

from benchmarks.harness import Bench, Measured, benchmark
from benchmarks.holdings_data import kbart_rows
from common import bulk, tables
from holdings.columns import KBART_COLUMNS

REAL_LIST = "kbart/span_library_holdings_kbart.txt.gz"
PAGE_ROWS = 5000


def write_list(path: Path, titles: int, seed: int) -> Path:
    with path.open("w", encoding="utf-8") as out:
        out.write("\t".join(KBART_COLUMNS) + "\n")
        out.writelines("\t".join(cells) + "\n" for cells in kbart_rows(titles, seed))
    return path


def load(bench: Bench, path: Path, package: str, **expected: int) -> Measured:
    """`expected` is the job's `total` of rows, or its titles `added`, `updated` and so on."""
    measured = bench.command("load_kbart", path, "--provider", "Benchmark Lists", "--package", package)
    assert measured.job
    found = measured.job.result | measured.job.outcomes | {"total": measured.job.total}
    assert found == found | expected | {"failed": 0}, found
    return measured


def sync_baseline(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> float:
    pages = [
        orjson.dumps([dict(zip(columns, cells, strict=True)) for cells in page])
        for page in bulk.batched(rows, PAGE_ROWS)
    ]
    bulk.execute(f"CREATE TABLE kbart_baseline ({', '.join(f'{name} text' for name in columns)})")
    start = time.perf_counter()
    decoded = ([row[name] for name in columns] for page in pages for row in orjson.loads(page))
    bulk.copy_rows("kbart_baseline", dict.fromkeys(columns, "text"), decoded)
    seconds = time.perf_counter() - start
    bulk.execute("DROP TABLE kbart_baseline")
    return seconds


@benchmark
def kbart_load(bench: Bench) -> None:
    path = bench.shared_data / REAL_LIST
    columns, *rows = (cells for _, cells in tables.rows(path))
    baseline = min(sync_baseline(columns, rows) for _ in range(2))
    package = f"Real list {time.time_ns()}"
    first = load(bench, path, package, total=len(rows))
    bench.report("Load a real KBART list", "command", len(rows), first, baseline=baseline, time_at_most=12)
    again = load(bench, path, package, total=len(rows), added=0, updated=0, withdrawn=0)
    bench.report("Load it again, unchanged", "command", len(rows), again, baseline=baseline)


@benchmark
def kbart_load_large(bench: Bench) -> None:
    """Shows that memory does not grow with the list."""
    path = write_list(bench.folder / "large.txt", bench.size, seed=7)
    measured = load(bench, path, f"Large {time.time_ns()}", added=bench.size)
    bench.report("Load a large KBART list", "command", bench.size, measured)
    path.unlink()
