"""Read a list of record IDs as people save it: with or without a header, among other columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from common.bulk import batched
from common.tables import Row, tables
from exports.marc.uuids import as_uuid

# A part is handed out once an ID lies beyond it, so this is a little more than the usual part.
BATCH_SIZE = 102_000
SAMPLE_ROWS = 20
# Few enough that a run is freed before the garbage collector visits it.
ROWS_AT_ONCE = 250
# Far longer than any real ID. Text is cut here, which also bounds a batch's memory.
MAX_ID_CHARACTERS = 300

_SURROUNDINGS = " \t\n\xa0\u200b\"'“”‘’"
_QUALIFIERS = "instance|record|bib|authority|source|marc|srs|folio|local|system|field|list|of"
# Headings of an ID column, the most telling first, with the kind of number that each names.
_HEADINGS = [
    (re.compile(rf"(?:(?:{_QUALIFIERS}) ?)*(?:{name})(?: (?:{_QUALIFIERS}))*"), kind)
    for name, kind in (
        (r"uuids?(?: 999.*)?|999 ?(?:ff)? ?[is]?", ""),
        (r"hrids?|control ?(?:numbers?|no)(?: 001)?|001(?: control number)?", "control_number"),
        (r"ids?|identifiers?|numbers?", ""),
        (r"(?:lccn|lc control (?:number|no)|library of congress control number)s?(?: 010.*)?|010 ?a?", "lccn"),
        (r"[a-z]+ (?:uu)?ids?|instances|records|bibs|authorities", ""),
    )
]


class Batch(NamedTuple):
    sheet: str  # or the name of the file in a zip file
    lines: list[int]
    ids: list[str]
    fraction_read: float
    kind: str  # "control_number" or "lccn", if the column's heading says which


class _Layout(NamedTuple):
    heading_rows: int = 0  # above the first ID
    column: int = 0
    kind: str = ""


def read(path: Path, note: Callable[[str], object], skip: int = 0) -> Iterator[Batch]:
    """Yield the IDs that follow the first `skip`. `note` is told of each row that is passed over as a heading."""
    for table in tables(path):
        sample = list(islice(table.rows, SAMPLE_ROWS))
        if len(sample) == 1 and len(sample[0][1]) > 2 and all(map(_uuid_in, sample[0][1])):
            sample = [(line, [cell]) for line, cells in sample for cell in cells]  # a list written across one line
        heading_rows, column, kind = _layout(sample)
        for _, cells in sample[:heading_rows]:
            note(", ".join(filter(None, cells))[:MAX_ID_CHARACTERS])
        lines: list[int] = []
        ids: list[str] = []
        for more_lines, more_ids in _runs(chain(sample[heading_rows:], table.rows), column):
            lines += more_lines[skip:]
            ids += more_ids[skip:]
            skip = max(skip - len(more_ids), 0)
            while len(ids) >= BATCH_SIZE:
                yield Batch(table.name, lines[:BATCH_SIZE], ids[:BATCH_SIZE], table.fraction_read, kind)
                del lines[:BATCH_SIZE], ids[:BATCH_SIZE]
        if ids:
            yield Batch(table.name, lines, ids, table.fraction_read, kind)


def _runs(rows: Iterator[Row], column: int) -> Iterator[tuple[list[int], list[str]]]:
    """Lines and their IDs."""
    for run in batched(rows, ROWS_AT_ONCE):
        cells = [row[column] if column < len(row) else "" for _, row in run]
        yield [line for line, _ in run], [cell.strip(_SURROUNDINGS)[:MAX_ID_CHARACTERS] for cell in cells]


def _uuid_in(cell: str) -> str:
    return as_uuid(cell.strip(_SURROUNDINGS))


def _layout(sample: list[Row]) -> _Layout:
    header = _header(sample)
    heading_rows = header.heading_rows if header else 0
    body = [cells for _, cells in sample[heading_rows:]]
    uuids = Counter(index for cells in body for index, cell in enumerate(cells) if _uuid_in(cell))
    if uuids and not (header and uuids[header.column]):
        # A stray UUID in a column of notes must not outvote a column that the header names.
        busiest, count = max(sorted(uuids.items()), key=lambda item: item[1])
        if not header or count * 2 > len(body):
            return _Layout(heading_rows, busiest)
    filled = [index for cells in body for index, cell in enumerate(cells) if cell.strip()]
    return header or _Layout(column=min(filled, default=0))


def _header(sample: list[Row]) -> _Layout | None:
    """The header is the first row that names an ID column, if only titles stand above it."""
    for number, (_, cells) in enumerate(sample, 1):
        if any(map(_uuid_in, cells)):
            break
        words = [" ".join(re.findall(r"[a-z0-9]+", cell.lower())) for cell in cells]
        for heading, kind in _HEADINGS:
            for column, text in enumerate(words):
                # "001" heads a column of control numbers, unless it is just the first of them.
                if heading.fullmatch(text) and not _is_like_the_next(text, column, sample[number:]):
                    return _Layout(number, column, kind)
        if any(re.fullmatch(r"[a-z]{0,4} ?\S*\d[\d ]*", text) for text in words[:1]):
            break
    return None


def _is_like_the_next(text: str, column: int, following: list[Row]) -> bool:
    below = [cells[column].strip() for _, cells in following[:1] if column < len(cells)]
    return text.isdigit() and all(cell.isdigit() and len(cell) == len(text) for cell in below)
