"""Batch edit, against pymarc making the same change to a file, and against Catmandu's Fix over its database store."""

import shutil
import subprocess
from pathlib import Path

import pymarc

from benchmarks.harness import COMMAND, Bench, MeasuredJob, Skip, benchmark
from benchmarks.marc_data import file_of, loaded, pymarc_baseline
from catalog.edits.batch.models import SavedRules
from catalog.keys import BIB
from catalog.models import Record
from common import bulk
from kbapp import home

PROXY, NOTE = "https://proxy.example.edu/login?url=", "Reached through the proxy."
RULES = [
    {"action": "prefix", "field": "856$u", "text": PROXY},
    {"action": "add", "field": "590", "text": NOTE},
]
FIX = f"marc_replace_all(856u, '^', '{PROXY}'); marc_add(590, a, '{NOTE}')"


def _with_pymarc(record: pymarc.Record) -> None:
    for field in record.get_fields("856"):
        field.subfields = [each._replace(value=PROXY + each.value) if each.code == "u" else each for each in field]
    record.add_ordered_field(pymarc.Field("590", pymarc.Indicators(" ", " "), [pymarc.Subfield("a", NOTE)]))


@benchmark
def edit_bibs(bench: Bench) -> None:
    """A tenth of the catalogue, scattered through it."""
    _report(bench, bench.part(10))


@benchmark
def edit_all_bibs(bench: Bench) -> None:
    """Ten times as many, to show that memory stays flat."""
    _report(bench, bench.size)


def _report(bench: Bench, size: int) -> None:
    edited, undone = _edit_and_undo(bench, size)
    baseline = pymarc_baseline(file_of(bench, BIB, size), _with_pymarc)
    bench.report("Batch edit of bibs", COMMAND, size, edited, baseline=baseline, rate_at_least=0.6)
    bench.report("Undo of that edit", COMMAND, size, undone, baseline=edited.seconds)


def _edit_and_undo(bench: Bench, size: int) -> tuple[MeasuredJob, MeasuredJob]:
    ids = _id_list(bench, size)
    SavedRules.objects.get_or_create(name="Benchmark", rules=RULES)
    bench.settle()
    edited = bench.command("edit_marc", "--ids", ids, "--rules", "Benchmark", updated=size)
    return edited, bench.command("undo_edit", edited.job.pk, restored=size)


def _id_list(bench: Bench, size: int) -> Path:
    uuids = Record.objects.written_by(loaded(bench, BIB).pk).order_by("id").values_list("uuid", flat=True)
    path = bench.folder / f"edit-{size}.txt"
    path.write_text("\n".join(map(str, list(uuids)[:: bench.size // size][:size])))
    return path


@benchmark
def edit_against_catmandu(bench: Bench) -> None:
    """Catmandu reads, fixes and stores the records in one transaction, with no versions, index or log."""
    if not shutil.which("catmandu"):
        raise Skip("Catmandu is not installed (libcatmandu-marc-perl, libcatmandu-dbi-perl, libdbd-pg-perl)")
    size = bench.part(10)
    store = ["DBI", "--data_source", f"dbi:Pg:host={home.SOCKETS};dbname=kbapp;user=kbapp", "--bag"]
    with file_of(bench, BIB, size).open("rb") as source:
        subprocess.run(
            ["catmandu", "import", "--transaction", "MARC", "to", *store, "unfixed"], stdin=source, check=True
        )
    with bench.measure() as theirs:
        copy = ["catmandu", "copy", "--transaction", "--fix", FIX, *store, "unfixed", "to", *store, "fixed"]
        subprocess.run(copy, check=True)
    [(count,)] = bulk.fetch("SELECT count(*) FROM fixed WHERE position(%s IN data) > 0", [NOTE.encode()])
    bulk.execute("DROP TABLE unfixed, fixed")
    if count != size:
        raise RuntimeError(f"Catmandu fixed {count} of {size} records.")
    ours, _ = _edit_and_undo(bench, size)
    bench.report("Batch edit of bibs, against Catmandu", COMMAND, size, ours, baseline=theirs.seconds, rate_at_least=2)
