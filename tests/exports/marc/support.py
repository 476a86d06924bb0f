import csv
import io

from django.core.files.uploadedfile import SimpleUploadedFile

from catalog.models import Record
from exports.marc.forms import ExportForm
from exports.marc.jobs import ExportMarc
from jobs.submit import submit
from tests.catalog import records
from tests.support import files_of


def bib(number, title, *lines, status="n"):
    return records.bib(f"001 {number}", f"245 10$a{title}", *lines, status=status)


def authority(number, name, lccn):
    return records.authority(f"001 {number}", f"010   $a{lccn}", f"100 1 $a{name}")


def stored(*new, job_id=None):
    """Put the records in the catalogue, and return their rows."""
    return list(Record.objects.filter(id__in=records.create(*new, job_id=job_id)).order_by("id"))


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
