"""Read a list of record IDs as people save it: with or without a header, among other columns."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from django.template.defaultfilters import pluralize

from catalog.search.lists.uuids import as_uuid
from common.bulk import batched
from common.tables import Row, tables

# A part is handed out once an ID lies beyond it, so this is a little more than the usual part.
BATCH_SIZE = 102_000
SAMPLE_ROWS = 20
# Few enough that a run is freed before the garbage collector visits it.
ROWS_AT_ONCE = 250
# Far longer than any real ID. Text is cut here, which also bounds a batch's memory.
MAX_ID_CHARACTERS = 300
# Such text may be one number or several, so it is kept whole for the caller to refuse.
WITH_THOUSANDS_SEPARATORS = re.compile(r"[1-9]\d{0,2}(?:[, \xa0\u202f]\d{3})+")

_SURROUNDINGS = " \t\n\xa0\u200b\"'“”‘’"
_SEPARATORS = " ,;|\t\n\xa0"
# One word with a digit in it. An LCCN may have spaces after its prefix.
_LIKE_AN_ID = re.compile(r"(?=.*\d)(?:[a-zA-Z]{1,3} +)?\S{1,100}")
_QUALIFIERS = "instance|record|bib|authority|source|marc|srs|folio|local|system|field|list|of"
# Headings of an ID column, the most telling first, with the kind of number that each names.
_HEADINGS = [
    (re.compile(rf"(?:(?:{_QUALIFIERS}) ?)*(?:{name})(?: (?:{_QUALIFIERS}))*"), kind)
    for name, kind in (
        (r"uuids?(?: 999.*)?|999 ?(?:ff)? ?[is]?", ""),
        (r"hrids?|control ?(?:numbers?|no)(?: 001)?|001(?: control number)?", "control_number"),
        (r"ids?|identifiers?|numbers?", ""),
        (r"(?:lccn|lc control (?:number|no)|library of congress control number)s?(?: 010.*)?|010 ?a?", "lccn"),
        (r"oclc(?: ?(?:control )?(?:numbers?|nos?|num|ids?))?|ocns?", "oclc"),
        (r"(?:e|online|electronic|ebook) ?isbns?(?: ?1[03])?", "isbn"),
        (r"(?:p ?|print )?isbns?(?: ?1[03])?(?: 020.*)?", "isbn"),
        (r"(?:e|online|electronic) ?issns?", "issn"),
        (r"(?:p ?|print )?issns?(?: 022.*)?", "issn"),
        (r"[a-z]+ (?:uu)?ids?|instances|records|bibs|authorities", ""),
    )
]


class Lines(NamedTuple):
    sheet: str  # or the name of the file in a zip file
    lines: list[int]
    ids: list[str]
    fraction_read: float
    kind: str  # a key of `resolving.ID_KINDS`, if the column's heading says which


@dataclass
class PassedOver:
    """What a list holds besides its IDs, which the job reports."""

    headings: list[str] = field(default_factory=list)
    lines_with_other_cells: int = 0
    first_other_cells: str = ""

    @property
    def other_cells(self) -> str:
        if not self.lines_with_other_cells:
            return ""
        lines = f"{self.lines_with_other_cells:,} line{pluralize(self.lines_with_other_cells)}"
        return f"Other columns were ignored on {lines}, beginning with {self.first_other_cells}."


class _Layout(NamedTuple):
    heading_rows: int = 0  # above the first ID
    column: int = 0
    kind: str = ""
    has_named_columns: bool = False  # besides that of the IDs


def read(path: Path, passed_over: PassedOver, skip: int = 0, kind: str = "") -> Iterator[Lines]:
    """Yield the IDs that follow the first `skip`. A column whose heading names `kind` is preferred to any other."""
    for table in tables(path):
        sample = list(islice(table.rows, SAMPLE_ROWS))
        layout = _layout(sample, kind)
        headings = passed_over.headings + [_shown(cells) for _, cells in sample[: layout.heading_rows]]
        passed_over.headings = headings[:SAMPLE_ROWS]
        lines: list[int] = []
        ids: list[str] = []
        for rows in batched(chain(sample[layout.heading_rows :], table.rows), ROWS_AT_ONCE):
            more_lines, more_ids = _lines_and_ids(rows, layout, passed_over)
            lines += more_lines[skip:]
            ids += more_ids[skip:]
            skip = max(skip - len(more_ids), 0)
            while len(ids) >= BATCH_SIZE:
                yield Lines(table.name, lines[:BATCH_SIZE], ids[:BATCH_SIZE], table.fraction_read, layout.kind)
                del lines[:BATCH_SIZE], ids[:BATCH_SIZE]
        if ids:
            yield Lines(table.name, lines, ids, table.fraction_read, layout.kind)


def _lines_and_ids(rows: list[Row], layout: _Layout, passed_over: PassedOver) -> tuple[list[int], list[str]]:
    texts = [cells[0] for _, cells in rows if len(cells) == 1]
    joined = "".join(texts)
    if layout.column == 0 and len(texts) == len(rows) and not (_is_divided(joined) or ".0" in joined):  # fast path
        return [line for line, _ in rows], [text.strip(_SURROUNDINGS)[:MAX_ID_CHARACTERS] for text in texts]
    found = [(line, text) for line, cells in rows for text in _ids_in_row(line, cells, layout, passed_over)]
    return [line for line, _ in found], [text for _, text in found]


def _ids_in_row(line: int, cells: list[str], layout: _Layout, passed_over: PassedOver) -> list[str]:
    """Those in every cell, if they are alike and no heading says that they are something else."""
    column = layout.column
    if others := [cell for cell in cells[:column] + cells[column + 1 :] if cell.strip()]:
        if not layout.has_named_columns:
            if WITH_THOUSANDS_SEPARATORS.fullmatch(whole := ",".join(cells).strip(_SURROUNDINGS)):
                return [whole[:MAX_ID_CHARACTERS]]
            ids = [text for cell in cells for text in _ids_in_cell(cell) if text]
            if _are_alike(ids):
                return ids
        if not passed_over.lines_with_other_cells:
            passed_over.first_other_cells = f"“{_shown(others)}” on line {line:,}"
        passed_over.lines_with_other_cells += 1
    return _ids_in_cell(cells[column]) if column < len(cells) else [""]


def _is_divided(text: str) -> bool:
    return any(map(text.__contains__, _SEPARATORS))


def _ids_in_cell(cell: str) -> list[str]:
    text = cell.strip(_SURROUNDINGS)
    if text.endswith(".0") and text[:-2].isdecimal():  # A script has written the column as floats.
        text = text[:-2]
    if _is_divided(text) and not WITH_THOUSANDS_SEPARATORS.fullmatch(text):
        words = [word for each in re.split(f"[{_SEPARATORS}]", text) if (word := each.strip(_SURROUNDINGS))]
        if _are_alike(words):
            return words
    return [text[:MAX_ID_CHARACTERS]]


def _are_alike(texts: list[str]) -> bool:
    """Whether all look like IDs of one pattern, unlike an ID beside its year, or the two halves of an LCCN."""
    if not texts or not all(map(_LIKE_AN_ID.fullmatch, texts)):
        return False
    shortest, longest = min(map(len, texts)), max(map(len, texts))
    are_numbers = {text.rstrip("Xx").isdigit() for text in texts}  # X is a check digit.
    return len(are_numbers) == 1 and longest - shortest <= max(1, longest // 3)


def _shown(cells: list[str]) -> str:
    return ", ".join(filter(str.strip, cells))[:MAX_ID_CHARACTERS]


def _uuid_in(cell: str) -> str:
    return as_uuid(cell.strip(_SURROUNDINGS))


def _layout(sample: list[Row], wanted: str) -> _Layout:
    header = _header(sample, wanted)
    if wanted and header and header.kind == wanted:
        return header
    heading_rows = header.heading_rows if header else 0
    body = [cells for _, cells in sample[heading_rows:]]
    uuids = Counter(index for cells in body for index, cell in enumerate(cells) if _uuid_in(cell))
    if uuids and not (header and uuids[header.column]):
        # A stray UUID in a column of notes must not outvote a column that the header names.
        busiest, count = max(sorted(uuids.items()), key=lambda item: item[1])
        if not header or count * 2 > len(body):
            return (header or _Layout())._replace(column=busiest, kind="")
    filled = [index for cells in body for index, cell in enumerate(cells) if cell.strip()]
    return header or _Layout(column=min(filled, default=0))


def _header(sample: list[Row], wanted: str) -> _Layout | None:
    """The header is the first row that names an ID column, if only titles stand above it."""
    headings = sorted(_HEADINGS, key=lambda each: each[1] != wanted) if wanted else _HEADINGS
    for number, (_, cells) in enumerate(sample, 1):
        if any(map(_uuid_in, cells)):
            break
        words = [" ".join(re.findall(r"[a-z0-9]+", cell.lower())) for cell in cells]
        for heading, kind in headings:
            for column, text in enumerate(words):
                # "001" heads a column of control numbers, unless it is just the first of them.
                if heading.fullmatch(text) and not _is_like_the_next(text, column, sample[number:]):
                    return _Layout(number, column, kind, has_named_columns=sum(map(bool, words)) > 1)
        if any(re.fullmatch(r"[a-z]{0,4} ?\S*\d[\d ]*", text) for text in words[:1]):
            break
    return None


def _is_like_the_next(text: str, column: int, following: list[Row]) -> bool:
    below = [cells[column].strip() for _, cells in following[:1] if column < len(cells)]
    return text.isdigit() and all(cell.isdigit() and len(cell) == len(text) for cell in below)
