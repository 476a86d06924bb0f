"""Writing a job's log."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from catalog.marc.record import plain_text
from catalog.store import Change
from common.bulk import copy_rows

COLUMNS = {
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
    "slot": "int4",
}


class Stored(Struct, gc=False):
    """A record that is already in the catalogue. Give its version to confirm that: see `LogEntry.old_version`."""

    record_id: int
    version: int | None = None


class Entry(Struct, gc=False):
    """What is to become of one record, and then its row in the log."""

    record_type: str
    outcome: str = ""
    label: str = ""
    reason: str = ""
    # What to write, if anything.
    change: Change | None = None
    # Otherwise the record concerned. A change stands for one that is written earlier in the batch.
    subject: Stored | Change | None = None
    warnings: tuple[str, ...] = ()
    matched_on: str = ""
    candidates: Sequence[Stored | Change] = ()
    original: bytes | None = None
    unmatched: bool = False
    slot: int | None = None


def write(job_id: int, first_position: int, entries: Iterable[Entry]) -> None:
    """Call this once their changes are stored, and new records have ids."""
    rows = (_row(job_id, position, entry) for position, entry in enumerate(entries, first_position))
    copy_rows("imports_logentry", COLUMNS, rows)


def _row(job_id: int, position: int, entry: Entry) -> tuple[object, ...]:
    record_id = old_version = new_version = None
    if change := entry.change:
        record_id, new_version = change.record_id, change.version
        old_version = 0 if change.target is None else new_version - 1
    elif subject := entry.subject:
        record_id, old_version = subject.record_id, subject.version
    return (
        job_id,
        position,
        entry.outcome,
        entry.record_type,
        entry.label,
        plain_text(entry.matched_on),
        entry.reason and plain_text(entry.reason),
        "\n".join(map(plain_text, entry.warnings)) if entry.warnings else "",
        record_id,
        old_version,
        new_version,
        [each.record_id for each in entry.candidates] if entry.candidates else None,
        entry.original,
        entry.unmatched,
        entry.slot,
    )
