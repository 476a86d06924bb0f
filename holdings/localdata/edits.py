"""What a row would change in its package or holding."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError

from common.errors import InputError
from holdings.columns import NOT_FETCHED
from holdings.localdata import notes
from holdings.localdata.columns import Column
from holdings.localdata.reading import Row
from holdings.models import Note

# FOLIO prints this for an embargo that has no unit.
_NO_UNIT = re.compile(r"\d+ null")


@dataclass
class Stored:
    # By field, as an export shows them, and None where there is none.
    in_force: dict[str, Any]
    # The fields that have a value of the library's own, which an empty cell can clear.
    own: set[str]
    notes: list[Note] = field(default_factory=list)


@dataclass
class Edit:
    # By field. None clears it.
    values: dict[str, Any] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    # The heading, the old text and the new.
    differences: list[tuple[str, str, str]] = field(default_factory=list)
    # Empty cells that left a value as it is.
    spared: int = 0
    remarks: list[str] = field(default_factory=list)


def edit_of(row: Row, stored: Stored, *, clear_empty: bool) -> Edit:
    """Only what differs is set, so that the vendor's values in an export do not become the library's own."""
    if row.overflows:
        raise InputError("The row has more cells than there are headings, so its cells may be shifted.")
    edit = Edit()
    for column in row.header.columns:
        text, value = row.cells.get(column.heading), stored.in_force[column.field]
        was = "" if value is None else column.show(value)
        if text is None or text in (was, NOT_FETCHED):
            continue
        if column.field == "custom_embargo" and _NO_UNIT.fullmatch(text):
            edit.remarks.append(f"{column.heading}: “{text}” has no unit, so it was left out.")
        elif text:
            with _naming(column.heading):
                new = column.read(text)
            if _differs(column, new, value):
                edit.values[column.field] = new
                edit.differences.append((column.heading, was, column.show(new)))
        elif column.field in stored.own and clear_empty:
            edit.values[column.field] = None
            edit.differences.append((column.heading, was, ""))
        else:
            edit.spared += column.field in stored.own
    for heading in filter(row.cells.get, row.header.notes):
        with _naming(heading):
            # FOLIO numbers its columns of notes.
            changes = notes.notes_to_save(row[heading], stored.notes, is_folios=heading[-1].isdigit())
        edit.notes += [note for _, note in changes]
        edit.differences += [(heading, was, notes.describe(note)) for was, note in changes]
    return edit


def _differs(column: Column, new: Any, old: Any) -> bool:
    if column.field == "tags":
        return {name.lower() for name in new} != {name.lower() for name in old or ()}
    return bool(new != old)


@contextmanager
def _naming(heading: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{heading}: {' '.join(error.messages)}") from error
