"""Writing a job's log."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from catalog.marc.record import plain_text
from catalog.store import Change
from common.bulk import copy_rows
from imports.working_set import Held
from jobs.run import Run, Step

_COLUMNS = {
    "job_id": "int8",
    "position": "int4",
    "outcome": "text",
    "record_type": "text",
    "label": "text",
    "matched_on": "text",
    "reason": "text",
    "warnings": "text",
    "record_id": "int8",
    "old_version": "int4",
    "new_version": "int4",
    "candidates": "int8[]",
    "original": "bytea",
    "unmatched": "bool",
}


class Entry(Struct, gc=False):
    """A row of the log, before the batch is written and its new records have ids."""

    position: int
    record_type: str
    warnings: tuple[str, ...] = ()
    outcome: str = ""
    label: str = ""
    matched_on: str = ""
    reason: str = ""
    held: Held | None = None
    change: Change | None = None
    candidates: Sequence[Held] = ()
    original: bytes | None = None
    unmatched: bool = False


def write(job_id: int, entries: Iterable[Entry]) -> None:
    copy_rows("imports_logentry", _COLUMNS, (_row(job_id, entry) for entry in entries))


def tally(run: Run, step: Step, **more: int) -> None:
    """Add to the numbers in the job's result, which count the entries that its outcomes do not."""
    step.result |= {name: run.job.result.get(name, 0) + number for name, number in more.items()}


def _row(job_id: int, entry: Entry) -> tuple[object, ...]:
    record_id: int | None
    old_version: int | None
    new_version: int | None
    if change := entry.change:
        record_id, new_version = change.record_id, change.version
        old_version = 0 if change.target is None else new_version - 1
    else:
        record_id = entry.held.final_id if entry.held else None
        old_version = new_version = None
    return (
        job_id,
        entry.position,
        entry.outcome,
        entry.record_type,
        entry.label,
        plain_text(entry.matched_on),
        entry.reason and plain_text(entry.reason),
        "\n".join(map(plain_text, entry.warnings)) if entry.warnings else "",
        record_id,
        old_version,
        new_version,
        [held.final_id for held in entry.candidates] if entry.candidates else None,
        entry.original,
        entry.unmatched,
    )
