"""Turn a batch of a title list's rows into clean rows and problems.

Work is done by column, on each distinct value once, so that a clean row costs almost nothing.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import compress, filterfalse, zip_longest

from common.errors import InputError
from common.tables import Row
from holdings.columns import KBART_COLUMNS
from holdings.kbart import values
from holdings.kbart.dates import ORDINARY_DATE, DateOrder, read_date
from holdings.kbart.header import Header, read_header
from holdings.kbart.identity import title_keys
from holdings.kbart.problems import Outcome, Problem, Reading, kept
from holdings.kbart.shifts import describe_shift, is_fragment
from holdings.kbart.whole_works import date_whole_works

MAX_ROW_CHARACTERS = 100_000
REPORTED_CHARACTERS = 1_000
REMEMBERED_VALUES = 5_000
TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)
DATE_COLUMNS = tuple(column for column in KBART_COLUMNS if column.startswith("date_"))
NAME_COLUMNS = ("publication_title", "publisher_name", "first_author", "first_editor")
READERS: dict[str, Callable[[str], Reading]] = {
    "publication_title": values.read_title,
    "print_identifier": values.read_identifiers,
    "online_identifier": values.read_identifiers,
    "title_url": values.read_url,
    "embargo_info": values.read_embargo,
    "coverage_depth": values.COVERAGE_DEPTHS.read,
    "publication_type": values.PUBLICATION_TYPES.read,
    "access_type": values.ACCESS_TYPES.read,
    **{name: values.read_title_id for name in KBART_COLUMNS if name.endswith("title_id")},
    **{name: values.read_numbering for name in KBART_COLUMNS if name.startswith("num_")},
    "monograph_volume": values.read_numbering,
    "monograph_edition": values.read_numbering,
}
# In columns where most values are distinct, these quickly pass over the ones that are in order.
IN_ORDER: dict[str, Callable[[str], object]] = {
    "publication_title": lambda title: title.isascii() and title[0] != "#",
    "print_identifier": values.STANDARD_IDENTIFIER.fullmatch,
    "online_identifier": values.STANDARD_IDENTIFIER.fullmatch,
    "title_url": values.WEB_ADDRESS.fullmatch,
    "title_id": lambda title_id: title_id.isalnum() and not title_id.endswith("000000"),
    **dict.fromkeys(DATE_COLUMNS, ORDINARY_DATE.fullmatch),
}

# By a row's place in its batch: the column, what was typed and how it was read.
Remarks = defaultdict[int, list[tuple[str, str, Reading]]]
CleanRow = tuple[int, str, tuple[str, ...], dict[str, str] | None]


@dataclass
class CleanRows:
    rows: list[CleanRow] = field(default_factory=list)  # line, title key, KBART cells, other cells
    failed: list[str] = field(default_factory=list)  # the cells of each, separated by tabs
    problems: list[Problem] = field(default_factory=list)
    names: list[list[str]] = field(default_factory=list)  # the cells of NAME_COLUMNS
    fraction_read: float = 0.0


class Cleaner:
    def __init__(self, header: Header, date_order: Callable[[], DateOrder | None]) -> None:
        self._header = header
        dates = {column: partial(read_date, order=date_order, is_end="last" in column) for column in DATE_COLUMNS}
        self._readers = {column: lru_cache(REMEMBERED_VALUES)(read) for column, read in (READERS | dates).items()}

    def clean(self, rows: list[Row]) -> CleanRows:
        header = self._header
        table = [values.tidy_column(column) for column in zip_longest(*(cells for _, cells in rows), fillvalue="")]
        blank = [""] * len(rows)
        table += [blank] * (header.width - len(table))
        remarks: Remarks = defaultdict(list)
        columns = {
            name: self._read_column(name, table[header.positions[name]], remarks) if name in header.positions else blank
            for name in KBART_COLUMNS
        }
        for position, column in enumerate(table[header.width :], header.width):
            for index, typed in compress(enumerate(column), column):
                stray = kept(typed, "This cell is past the last heading. The cells before it may be shifted.")
                remarks[index].append((header.other_name(position), typed, stray))

        batch = CleanRows()
        left_out = self._report(batch, rows, columns, remarks)
        if (action := header.action_position) is not None:
            for (line, _), title, typed in zip(rows, columns["publication_title"], table[action], strict=True):
                if typed.lower() == "delete" and line not in left_out:
                    left_out.add(line)
                    reason = "The list marks this row as deleted, so it is left out."
                    batch.problems.append(
                        Problem(line, Outcome.DELETED, title, header.other_name(action), typed, reason)
                    )
            batch.problems.sort(key=lambda problem: problem.line)
        date_whole_works(columns)
        batch.names = [columns[name] for name in NAME_COLUMNS]
        clean = zip(
            (line for line, _ in rows),
            title_keys(columns),
            zip(*columns.values(), strict=True),
            _other_cells(table, header),
            strict=True,
        )
        batch.rows = [row for row in clean if row[0] not in left_out]
        return batch

    def _read_column(self, name: str, cells: list[str], remarks: Remarks) -> list[str]:
        """What the column's cells mean."""
        if name not in self._readers:
            return cells
        distinct = set(cells) - {""}
        unusual = filterfalse(IN_ORDER[name], distinct) if name in IN_ORDER else distinct
        readings = {typed: self._readers[name](typed) for typed in unusual}
        if remarked := {typed for typed, reading in readings.items() if reading.outcome}:
            for index, typed in enumerate(cells):
                if typed in remarked:
                    remarks[index].append((name, typed, readings[typed]))
        changed = {typed: reading.value for typed, reading in readings.items() if reading.value != typed}
        return list(map(changed.get, cells, cells)) if changed else cells

    def _report(self, batch: CleanRows, rows: list[Row], columns: dict[str, list[str]], remarks: Remarks) -> set[int]:
        """Look closely at the rows that show any sign of trouble, and return the lines to leave out."""
        header, titles = self._header, columns["publication_title"]
        suspects = {*remarks, *_where_blank(titles)}
        if "title_url" in header.positions:
            suspects.update(_where_blank(columns["title_url"]))
        if sum(map(len, rows[-1][1])) > MAX_ROW_CHARACTERS:  # such a row ends its batch
            suspects.add(len(rows) - 1)

        left_out = set()
        for index in sorted(suspects):
            line, cells = rows[index]
            if index in remarks and (repeated := read_header(cells)):  # as in lists joined end to end
                if repeated != header:
                    raise InputError(f"Line {line:,} starts another list, with other columns. Load it separately.")
                left_out.add(line)
            elif reason := _why_unusable(cells, titles[index], header):
                left_out.add(line)
                typed = "\t".join(cells).rstrip()[:REPORTED_CHARACTERS]
                batch.failed.append(typed)
                title = titles[index][:REPORTED_CHARACTERS]
                batch.problems.append(Problem(line, Outcome.FAILED, title, "", typed.replace("\t", " | "), reason))
            else:
                batch.problems += (
                    Problem(line, reading.outcome, titles[index], name, typed, reading.reason)
                    for name, typed, reading in remarks.get(index, ())
                    if reading.outcome
                )
        return left_out


def _where_blank(column: list[str]) -> list[int]:
    return [] if all(column) else [index for index, cell in enumerate(column) if not cell]


def _why_unusable(cells: list[str], title: str, header: Header) -> str:
    if sum(map(len, cells)) > MAX_ROW_CHARACTERS:
        return f"The row has more than {MAX_ROW_CHARACTERS:,} characters."
    if shift := describe_shift(cells, header):
        return shift
    if not title:
        return "The row has no publication_title."
    if TOTAL.fullmatch(title) and not any(map(values.STANDARD_IDENTIFIER.match, cells)):
        return "The row is a spreadsheet's total, not a title."
    if len(cells) == 1:
        return "The line has no columns. It may be a remark, or part of the line above."
    if is_fragment(cells, header):
        return "The line seems to be the rest of the line above, where a cell has a line break but no quotes."
    return ""


def _other_cells(table: list[list[str]], header: Header) -> Sequence[dict[str, str] | None]:
    """Each row's values in columns that KBART does not define."""
    others: list[dict[str, str]] = [{} for _ in table[0]]
    for position, column in enumerate(table):
        if position not in header.positions.values() and any(column):
            name = header.other_name(position)
            for row, cell in compress(zip(others, column, strict=True), column):
                row[name] = cell
    return [row or None for row in others]
