"""What a job's log gives as files: itself as CSV, and the records that it kept as they came."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain

from catalog.marc import rejects
from catalog.marc.reading import unpack
from common.spreadsheet import CsvWriter
from imports import reports
from imports.models import LogEntry, Outcome
from jobs.models import Job
from jobs.run import Run

CSV_HEADINGS = (
    *("Position", "Outcome", "Record type", "Heading or title", "Matched on"),
    *("Reason", "Warnings", "Record ID", "Candidates", "Changes"),
)


def log_csv(job: Job, show: str = "") -> Iterator[bytes]:
    # Not itself a generator, so that a wrong filter is refused before a response has begun.
    return _csv(job, reports.chunks(reports.entries_of(job, show)))


def _csv(job: Job, chunks: Iterable[list[LogEntry]]) -> Iterator[bytes]:
    out = io.BytesIO()
    writer = CsvWriter(out)
    writer.write_row(CSV_HEADINGS)
    for chunk in chain([[]], chunks):
        for row in reports.rows_of(job, chunk):
            writer.write_row(_cells(row))
        yield out.getvalue()
        out.seek(0)
        out.truncate()


def _cells(row: reports.Row) -> tuple[object, ...]:
    entry = row.entry
    changes = []
    for change in row.changes:
        lines = [("Moved", change.new)] if change.is_move else [("Before", change.old), ("After", change.new)]
        changes += [f"{word}: {line}" for word, line in lines if line]
    return (
        *(row.position, entry.outcome, entry.record_type, entry.label, entry.matched_on),
        *(entry.reason, entry.warnings, entry.stored_id),
        " ".join(str(each) if each > 0 else "new" for each in entry.candidates or ()),
        "\n".join(changes),
    )


def originals(job: Job, show: str) -> rejects.File | None:
    """The records to correct and load again, if the log keeps any under this filter."""
    entries = reports.entries_of(job, show).filter(original__isnull=False).defer(None).only("position", "original")
    return as_they_came(chain.from_iterable(reports.chunks(entries)))


def as_they_came(entries: Iterable[LogEntry]) -> rejects.File | None:
    return rejects.as_file(frame for entry in entries if entry.original for frame in unpack(bytes(entry.original)))


def save(run: Run) -> None:
    """Give the job, as files, what its page offers on request."""
    job = run.job
    run.progress(stage="Writing the log")
    _save(run, f"job-{job.pk}-log.csv", log_csv(job), reports.count_of(job))
    for show in (Outcome.FAILED, Outcome.AMBIGUOUS, "unmatched"):
        if (count := reports.count_of(job, show)) and (file := originals(job, show)):
            _save(run, f"job-{job.pk}-{show}.{file.extension}", file.pieces, count)


def _save(run: Run, name: str, pieces: Iterable[bytes], rows: int) -> None:
    with run.file(name) as file:
        for piece in pieces:
            file.out.write(piece)
            run.progress()
        file.rows = rows
