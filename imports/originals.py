"""The records that an import's log keeps as they came."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from django.db.models import BinaryField
from django.db.models.functions import Substr

from catalog.edits import downloads, reading
from catalog.edits.models import LogEntry, Outcome
from catalog.marc import rejects
from catalog.marc.reading import unpack
from jobs.models import Job
from jobs.run import Run

EXCERPT_LENGTH = 220
# Enough of a record to get past its directory or its markup.
EXCERPT_BYTES = 8_000


def of_job(job: Job, show: str) -> rejects.File | None:
    """The records to correct and load again, if the log keeps any under this filter."""
    entries = reading.entries_of(job, show).filter(original__isnull=False).defer(None).only("position", "original")
    return as_they_came(chain.from_iterable(reading.chunks(entries)))


def as_they_came(entries: Iterable[LogEntry]) -> rejects.File | None:
    return rejects.as_file(frame for entry in entries if entry.original for frame in unpack(bytes(entry.original)))


def save(run: Run[Any]) -> None:
    job = run.job
    for show in (Outcome.FAILED, Outcome.AMBIGUOUS, "unmatched"):
        if (count := reading.count_of(job, show)) and (file := of_job(job, show)):
            downloads.save(run, f"job-{job.pk}-{show}.{file.extension}", file.pieces, count)


def add_excerpts(job: Job, rows: Sequence[reading.Row]) -> None:
    """Quote each record that could not be read."""
    failed = {row.entry.position: row for row in rows if row.entry.outcome == Outcome.FAILED}
    entries = reading.entries_of(job, Outcome.FAILED).filter(position__in=failed)
    start = Substr("original", 1, EXCERPT_BYTES, output_field=BinaryField())
    for position, packed in entries.values_list("position", start):
        failed[position].excerpt = rejects.excerpt(unpack(bytes(packed))[0], EXCERPT_LENGTH)
