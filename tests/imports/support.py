"""Running imports in the test's own process, and reading what they did."""

from pathlib import Path

from django.core.files.base import ContentFile

from catalog.edits import reading
from catalog.edits.jobs import start_undo
from catalog.marc import stored
from catalog.models import Record
from imports.forms import OptionsForm
from imports.models import RecordSet
from imports.profiles.specs import ActionSpec, Comparison, Criterion, JobSpec, MatchSpec, Source
from imports.profiles.stock import IDENTIFIERS
from imports.suppliers.withdrawing import members
from tests.catalog.records import lines_of
from tests.support import work_off


def marc(records):
    return b"".join(each if isinstance(each, bytes) else stored.encode(each) for each in records)


def submit_import(source, profile="", **options):
    """`source` is a path, a file's bytes or a list of records; `profile` a name or a JobSpec."""
    form = OptionsForm({"profile": profile if isinstance(profile, str) else "", **options})
    assert form.is_valid(), form.errors
    if not isinstance(profile, str):
        form.spec = profile
    if not isinstance(source, Path):
        source = ContentFile(source if isinstance(source, bytes) else marc(source), "records.mrc")
    return form.submit_file(source, None)


def run_import(source, profile="", **options):
    job = work_off(submit_import(source, profile, **options))
    assert job.is_completed, job.error
    check_set_sizes()
    return job


def run_undo(job):
    undo = work_off(start_undo(job, None))
    assert undo.is_completed, undo.error
    check_set_sizes()
    return undo


def check_set_sizes():
    sets = RecordSet.objects.all()
    assert {each.name: each.size for each in sets} == {each.name: members(each.pk).count() for each in sets}


def profile(*criteria, **action):
    match = MatchSpec(name="Test", criteria=criteria) if criteria else IDENTIFIERS
    return JobSpec(name="Test", match=match, action=ActionSpec(name="Test", **action))


def on(*places, normaliser="exact", check_title=False):
    """on("020 a", "250 a") compares both; on("035 a>907 a") compares two different fields."""

    def source(place):
        tag, _, code = place.partition(" ")
        return Source(tag=tag, code=code, **({"ind1": "f", "ind2": "f"} if tag == "999" else {}))

    sides = [[source(side) for side in place.split(">")] for place in places]
    comparisons = [Comparison(incoming=each[0], existing=each[-1], normaliser=normaliser) for each in sides]
    return Criterion(comparisons=comparisons, check_title=check_title)


def log_of(job):
    return list(reading.entries_of(job).order_by("position"))


def outcomes(job):
    return [entry.outcome for entry in log_of(job)]


def story_of(job):
    """All that the log tells a reader, without ids."""
    return [
        (e.position, e.outcome, e.label, e.matched_on, e.reason, e.warnings, len(e.candidates or ()), row.changes)
        for row in reading.rows_of(job, log_of(job))
        for e in [row.entry]
    ]


def live_records():
    return [lines_of(record.marc) for record in Record.objects.live().order_by("id")]


def stored_bytes():
    return {record.id: bytes(record.marc) for record in Record.objects.existing()}
