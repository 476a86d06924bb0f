"""What no edit may do to a record. A fault that it already had is not held against the edit."""

from catalog.edits.patterns import is_ours
from catalog.keys import AUTHORITY
from catalog.marc.errors import RecordError
from catalog.marc.record import Field, Record
from catalog.marc.stored import MAX_FIELD_SIZE
from catalog.store.preparation import record_type_of

LENGTHS = {"006": 18, "008": 40}


def check_change(old: Record, new: Record) -> None:
    if problem := record_problem(old, new):
        raise RecordError(problem)
    before = set(old.fields)
    for field in new.fields:
        if field not in before and (problem := field_problem(old, field)):
            raise RecordError(problem)


def record_problem(old: Record, new: Record) -> str:
    record_type = record_type_of(old)
    if record_type and record_type_of(new) != record_type:
        return f"Leader/06 cannot be “{new.leader[6]}” in {'an authority' if record_type == AUTHORITY else 'a bib'}."
    needed, name = ("1", "a heading (1XX)") if record_type == AUTHORITY else ("245", "a title (245)")
    if not _has(new, needed) and _has(old, needed):
        return f"The record cannot do without {name}."
    return "" if new.fields else "The record would have no fields."


def _has(record: Record, start: str) -> bool:
    return any(tag.startswith(start) for tag, _ in record.fields)


def field_problem(old: Record, field: Field) -> str:
    """What is wrong with a field that is new to the record."""
    tag, content = field
    if is_ours(field):
        return "This 999 is kbapp's own, and cannot be written by hand."
    size = len(content.encode())
    if size >= MAX_FIELD_SIZE and all(len(each.encode()) < MAX_FIELD_SIZE for each in old.contents(tag)):
        return f"{tag} would have {size:,} bytes, and MARC allows {MAX_FIELD_SIZE - 1:,}."
    if (length := LENGTHS.get(tag)) and len(content) != length and all(len(e) == length for e in old.contents(tag)):
        return f"{tag} must have {length} characters, and this has {len(content)}."
    return ""
