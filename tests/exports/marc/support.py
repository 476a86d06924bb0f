import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from catalog import store
from catalog.marc.record import Record as Marc
from catalog.models import Record
from catalog.preparation import prepare
from exports.marc.forms import ExportForm
from exports.marc.jobs import ExportMarc
from jobs.submit import submit
from tests.support import files_of


def bib(number, title, *fields, status="n"):
    marc_fields = [("001", number), ("245", f"10$a{title}"), *fields]
    return _record(f"00000{status}am a2200000   4500", marc_fields)


def authority(number, name, lccn):
    return _record("00000nz  a2200000n  4500", [("001", number), ("010", f"  $a{lccn}"), ("100", f"1 $a{name}")])


def _record(leader, fields):
    return Marc(leader, [(tag, content.replace("$", "\x1f")) for tag, content in fields])


def stored(*records, job_id=None):
    """Put the records in the catalogue, and return their rows."""
    plan = store.current_plan()
    changes = [store.Change(prepare(record, plan)) for record in records]
    store.write(changes, job_id)
    rows = Record.objects.in_bulk(change.record_id for change in changes)
    return [rows[change.record_id] for change in changes]


def marc_of(*rows):
    return b"".join(bytes(row.marc) for row in rows)


def submitted(ids=None, **data):
    """Submit an export: of an ID file with these lines if any are given, and otherwise of everything."""
    files = {"id_file": SimpleUploadedFile("ids.csv", "\n".join(map(str, ids)).encode())} if ids else {}
    form = ExportForm({"source": "ids" if ids else "all", **data}, files)
    assert form.is_valid(), form.errors
    return submit(ExportMarc, form.params(None), None)


def record_files(job):
    """The job's files of records in order, by their names after the job's number."""
    files = sorted(files_of(job).items())
    return {name.partition(f"-{job.pk}")[2]: data for name, data in files if f"-{job.pk}" in name}


def report_of(job):
    return [tuple(row[:4]) for row in csv.reader(io.StringIO(files_of(job)["not-exported.csv"].decode()))][1:]


def counts_of(job):
    return {outcome: count for outcome, count in job.counts.items() if count}
