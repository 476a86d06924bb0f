"""MARC import and undo, against pymarc merely reading and writing the same file, and against Catmandu."""

import shutil
import subprocess

from benchmarks.harness import COMMAND, PAGE, Bench, Post, Skip, Ways, benchmark, each_interface
from benchmarks.marc_data import Progress, file_of, importing, load, loaded, pymarc_baseline, unseen
from catalog.keys import AUTHORITY, BIB
from common import bulk
from jobs.models import Job
from kbapp import home

PLURALS = {AUTHORITY: "authorities", BIB: "bibs"}


@benchmark
def import_authorities(bench: Bench) -> None:
    _create_reload_and_update(bench, AUTHORITY)


@benchmark
def import_bibs(bench: Bench) -> None:
    _create_reload_and_update(bench, BIB)


def _create_reload_and_update(bench: Bench, record_type: str) -> None:
    size, name = bench.size, f"MARC import of {PLURALS[record_type]}"
    path = file_of(bench, record_type, size)
    baseline = pymarc_baseline(path)
    created, progress = load(bench, record_type, 0)
    bench.report(f"{name}, create", COMMAND, size, created, baseline=baseline)
    _report_slowing(bench, name, progress)
    unchanged = bench.command("import_marc", path, unchanged=size)
    bench.report(f"{name}, unchanged", COMMAND, size, unchanged, baseline=baseline)
    baseline = pymarc_baseline(file_of(bench, record_type, size, revision=1))
    updated, _ = load(bench, record_type, 1)
    bench.report(f"{name}, update", COMMAND, size, updated, baseline=baseline)


def _report_slowing(bench: Bench, name: str, samples: Progress) -> None:
    # The first sight of each count, which is close to when it was committed.
    times = {count: moment for moment, count in reversed(samples) if count}
    tenth = bench.size // 10
    first, last = [count for count in times if count <= tenth], [c for c in times if c >= bench.size - tenth]
    if len(first) > 1 and len(last) > 1:
        at_first, at_last = (tenth * (times[max(c)] - times[min(c)]) / (max(c) - min(c)) for c in (first, last))
        bench.report(f"{name}, last tenth against first", COMMAND, tenth, at_last, baseline=at_first)


@benchmark
def import_interfaces(bench: Bench) -> None:
    """An undo's baseline is the import that it undoes."""
    for size, interface in each_interface(bench.part(10)):
        path = file_of(bench, AUTHORITY, size, start=unseen())
        created = bench.run(interface, importing(path), created=size)
        bench.report("MARC import of authorities, create", interface, size, created, baseline=pymarc_baseline(path))
        undone = bench.run(interface, _undoing(created.job), restored=size)
        if interface == PAGE:
            bench.report("Preview of the undo of that import", interface, size, undone, baseline=created.seconds)
            undone = bench.run(interface, Ways(*[Post(f"/edits/{undone.job.pk}/run-for-real/")] * 2), restored=size)
        bench.report("Undo of that import", interface, size, undone, baseline=created.seconds)


@benchmark
def undo_large(bench: Bench) -> None:
    """The baseline is the import that it undoes."""
    update = loaded(bench, AUTHORITY, revision=1)
    undone = bench.run(COMMAND, _undoing(update), restored=bench.size)
    bench.report("Undo of the update of every authority", COMMAND, bench.size, undone, baseline=update.seconds)


@benchmark
def withdraw_set(bench: Bench) -> None:
    """The baseline is the import of the set."""
    size, start = bench.part(10), unseen()
    name = f"Cancelled {start}"
    created = bench.command("import_marc", file_of(bench, BIB, size, start=start), "--record-set", name, created=size)
    withdrawn = bench.command("withdraw_record_set", name, deleted=size)
    bench.report("Withdraw a record set", COMMAND, size, withdrawn, baseline=created.seconds, time_at_most=2)


def _undoing(job: Job) -> Ways:
    return Ways(Post(f"/edits/{job.pk}/preview-undo/"), Post(f"/api/imports/{job.pk}/undo"), ("undo_import", job.pk))


@benchmark
def import_against_catmandu(bench: Bench) -> None:
    """Catmandu stores the records in one transaction, with no matching, index or log."""
    if not shutil.which("catmandu"):
        raise Skip("Catmandu is not installed (libcatmandu-marc-perl, libcatmandu-dbi-perl, libdbd-pg-perl)")
    size = bench.part(100)
    store = ["DBI", "--data_source", f"dbi:Pg:host={home.SOCKETS};dbname=kbapp;user=kbapp", "--bag", "catmandu"]
    for record_type, plural in PLURALS.items():
        path = file_of(bench, record_type, size, start=unseen())
        with bench.measure() as theirs, path.open("rb") as source:
            subprocess.run(["catmandu", "import", "--transaction", "MARC", "to", *store], stdin=source, check=True)
        [(count,)] = bulk.fetch("SELECT count(*) FROM catmandu")
        bulk.execute("DROP TABLE catmandu")
        if count != size:
            raise RuntimeError(f"Catmandu stored {count} of {size} records.")
        ours = bench.command("import_marc", path, created=size)
        work = f"MARC import of {plural}, against Catmandu"
        bench.report(work, COMMAND, size, ours, baseline=theirs.seconds, rate_at_least=2)
