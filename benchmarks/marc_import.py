"""MARC import against pymarc merely reading and writing the same file, and against Catmandu."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, Measured, Skip, benchmark
from benchmarks.marc_data import file_of, load, pymarc_baseline, records
from catalog.keys import AUTHORITY, BIB
from catalog.marc import stored
from catalog.marc.formats import FORMATS
from catalog.marc.reading import frames
from common import bulk
from kbapp import home

PLURALS = {AUTHORITY: "authorities", BIB: "bibs"}
SMALL = 100
# Catmandu and the other inputs get this many records, or the run's size if that is less.
SUBSET = 30_000
# The records numbered from here are in no other benchmark's files.
ELSEWHERE = 50_000_000


@benchmark
def import_authorities(bench: Bench) -> None:
    _create_reload_and_update(bench, AUTHORITY)


@benchmark
def import_bibs(bench: Bench) -> None:
    _create_reload_and_update(bench, BIB)


def _create_reload_and_update(bench: Bench, record_type: str) -> None:
    size, name = bench.size, f"MARC import of {PLURALS[record_type]}"
    path, revised = file_of(bench, record_type, size), file_of(bench, record_type, size, revision=1)
    baseline = pymarc_baseline(path)
    created, progress = load(bench, record_type)
    _expect(created, created=size)
    bench.report(f"{name}, create", "command", size, created, baseline=baseline, rate_at_least=1)
    _report_slowing(bench, name, progress)
    unchanged = _import(bench, path, unchanged=size)
    bench.report(f"{name}, unchanged", "command", size, unchanged, baseline=baseline, rate_at_least=2)
    updated = _import(bench, revised, updated=size)
    bench.report(f"{name}, update", "command", size, updated, baseline=pymarc_baseline(revised), rate_at_least=0.7)


def _report_slowing(bench: Bench, name: str, samples: list[tuple[float, int]]) -> None:
    # The first sight of each count, which is close to when it was committed.
    times = {count: moment for moment, count in reversed(samples) if count}
    tenth = bench.size // 10
    first, last = [count for count in times if count <= tenth], [c for c in times if c >= bench.size - tenth]
    if len(first) > 1 and len(last) > 1:
        at_first, at_last = (tenth * (times[max(c)] - times[min(c)]) / (max(c) - min(c)) for c in (first, last))
        bench.report(
            f"{name}, last tenth against first", "command", tenth, at_last, baseline=at_first, rate_at_least=0.7
        )


@benchmark
def import_against_catmandu(bench: Bench) -> None:
    """Catmandu stores the records in one transaction, with no matching, index or log."""
    if not shutil.which("catmandu"):
        raise Skip("Catmandu is not installed (libcatmandu-marc-perl, libcatmandu-dbi-perl, libdbd-pg-perl)")
    size = min(bench.size, SUBSET)
    for record_type, plural in PLURALS.items():
        path = file_of(bench, record_type, size, start=ELSEWHERE)
        store = ["DBI", "--data_source", f"dbi:Pg:host={home.SOCKETS};dbname=kbapp;user=kbapp", "--bag", "catmandu"]
        with bench.measure() as theirs, path.open("rb") as source:
            subprocess.run(["catmandu", "import", "--transaction", "MARC", "to", *store], stdin=source, check=True)
        [(count,)] = bulk.fetch("SELECT count(*) FROM catmandu")
        bulk.execute("DROP TABLE catmandu")
        if count != size:
            raise RuntimeError(f"Catmandu stored {count} of {size} records.")
        ours = _import(bench, path, created=size)
        bench.report(
            f"MARC import of {plural}, against Catmandu",
            "command",
            size,
            ours,
            baseline=theirs.seconds,
            rate_at_least=2,
        )
        _undo(bench, ours)


@benchmark
def import_through_each_interface(bench: Bench) -> None:
    start = ELSEWHERE + SUBSET
    with bench.pages() as pages, bench.api() as api:
        for size in (SMALL, min(bench.size, SUBSET)):
            for interface, client, url in (
                ("page", pages, "/imports/"),
                ("API", api, "/api/imports"),
                ("command", None, ""),
            ):
                path = file_of(bench, AUTHORITY, size, start=start)
                start += size
                with path.open("rb") as file:
                    measured = (
                        bench.job(partial(client.post, url, files={"file": file}))
                        if client
                        else bench.command("import_marc", path)
                    )
                _expect(measured, created=size)
                bench.report(
                    "MARC import of authorities, create", interface, size, measured, baseline=pymarc_baseline(path)
                )
                _undo(bench, measured)


@benchmark
def import_other_inputs(bench: Bench) -> None:
    """Each against the time of a plain import of as many bibs."""
    size, start = min(bench.size, SUBSET), ELSEWHERE + 10 * SUBSET
    path = file_of(bench, BIB, size, start=start)
    timings = {"dry run": _import(bench, path, "--dry-run", created=size)}
    plain = _import(bench, path, created=size)
    timings["undo"] = _undo(bench, plain)
    for name in ("marcxml", "json", "mrk"):
        other = bench.folder / f"other.{FORMATS[name].extension}"
        with other.open("wb") as out:
            out.write(FORMATS[name].header)
            out.writelines(FORMATS[name].render(frame.data) for frame in frames(path))
            out.write(FORMATS[name].footer)
        timings[FORMATS[name].label] = _import(bench, other, created=size)
        _undo(bench, timings[FORMATS[name].label])
        other.unlink()
    duplicates = bench.folder / "duplicates.mrc"
    versions = [stored.encode(*records(bench.shared_data, BIB, 1, start=start, revision=n)) for n in (1, 2)]
    duplicates.write_bytes(b"".join(versions[n % 2] for n in range(size)))
    timings["one record over and over"] = _import(bench, duplicates, created=1, updated=size - 1)
    _undo(bench, timings["one record over and over"])
    for name, measured in timings.items():
        bench.report(f"MARC import of bibs, {name}", "command", size, measured, baseline=plain.seconds)


def _import(bench: Bench, path: Path, *options: str, **counts: int) -> Measured:
    return _expect(bench.command("import_marc", path, *options), **counts)


def _expect(measured: Measured, **counts: int) -> Measured:
    assert measured.job
    if measured.job.counts != counts:
        raise RuntimeError(f"{measured.job} counted {measured.job.counts}, not {counts}.")
    return measured


def _undo(bench: Bench, imported: Measured) -> Measured:
    assert imported.job
    return bench.command("undo_import", imported.job.pk)
