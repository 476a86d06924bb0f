"""Reads what kbapp gives out, with no code of kbapp's, and says how it differs from the model."""

import csv
import io
from collections import Counter
from collections.abc import Hashable, Iterable

import pymarc

from benchmarks.year.model import Lines, Title

SHOWN = 3
# The time of the last edit, and kbapp's own identifiers.
NOT_COMPARED = ("=005", "=999  ff")


def records_in(content: bytes) -> list[pymarc.Record]:
    records = [*pymarc.MARCReader(content)]
    if None in records:
        raise ValueError("A MARC file is damaged.")
    return records


def lines_of(record: pymarc.Record) -> Lines:
    return tuple(sorted(line for line in map(str, record.fields) if not line.startswith(NOT_COMPARED)))


def rows_in(content: bytes) -> list[dict[str, str]]:
    return [*csv.DictReader(io.StringIO(content.decode()), dialect="excel-tab", strict=True)]


def title_of(row: dict[str, str]) -> Title:
    return Title(*(row[name] for name in Title._fields))


def differences(name: str, found: Iterable[Hashable], expected: Iterable[Hashable]) -> list[str]:
    """An item that is there twice counts."""
    has, wants = Counter(found), Counter(expected)
    return [
        f"{name} {verb} {items.total()}, such as:\n" + "\n".join(f"    {item}" for item in sorted(items)[:SHOWN])
        for verb, items in (("lacks", wants - has), ("should not have", has - wants))
        if items
    ]
