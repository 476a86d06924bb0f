"""Suppression from discovery. It is a field of the bib, so versions, undo, diffs and suppliers' reloads all keep it."""

from catalog.marc.record import Field, Record

MARK: Field = ("999", "fs\x1faSuppressed from discovery")


def is_suppressed(record: Record) -> bool:
    return MARK in record.fields


def with_suppression(record: Record, suppressed: bool) -> Record:
    if is_suppressed(record) == suppressed:
        return record
    return Record(record.leader, [*record.fields, MARK] if suppressed else [f for f in record.fields if f != MARK])
