"""A job's log as a CSV file."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from catalog.edits import reading
from catalog.edits.models import LogEntry
from common.spreadsheet import CsvWriter
from jobs.models import Job
from jobs.run import Run

CSV_HEADINGS = (
    *("Position", "Outcome", "Record type", "Heading or title", "Matched on"),
    *("Reason", "Warnings", "Record ID", "Candidates", "Changes"),
)


def log_csv(job: Job, show: str = "") -> Iterator[bytes]:
    # Not itself a generator, so that a wrong filter is refused before a response has begun.
    return _csv(job, reading.chunks(reading.entries_of(job, show)))


def _csv(job: Job, chunks: Iterable[list[LogEntry]]) -> Iterator[bytes]:
    out = io.BytesIO()
    writer = CsvWriter(out)
    writer.write_row(CSV_HEADINGS)
    for chunk in chain([[]], chunks):
        for row in reading.rows_of(job, chunk):
            writer.write_row(_cells(row))
        yield out.getvalue()
        out.seek(0)
        out.truncate()


def _cells(row: reading.Row) -> tuple[object, ...]:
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


def save(run: Run[Any], name: str, pieces: Iterable[bytes], rows: int) -> None:
    with run.file(name) as file:
        for piece in pieces:
            file.out.write(piece)
            run.progress()
        file.rows = rows
