"""Read a KBART file in batches of clean rows, with a problem for everything else.

for batch in TitleList(path).batches():
    for line, key, cells, extra in batch.rows: ...

Work is done by column, on each distinct value once, so that a clean row costs almost nothing.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from itertools import compress, filterfalse, zip_longest
from pathlib import Path

from common.errors import InputError
from common.tables import Row, Table, tables
from holdings.columns import KBART_COLUMNS
from holdings.kbart import values
from holdings.kbart.dates import DateOrder, evident_order, read_date
from holdings.kbart.header import CHANGE_COLUMN, MAX_COLUMNS, Header, find_header, read_header
from holdings.kbart.identity import title_keys
from holdings.kbart.problems import Outcome, Problem, Reading, kept
from holdings.kbart.shifts import describe_shift, is_fragment

BATCH_ROWS = 500
MAX_ROW_CHARACTERS = 100_000
REPORTED_CHARACTERS = 1_000
REMEMBERED_VALUES = 5_000
MAX_REMARKS = 20
TOTAL = re.compile(r"(?:grand |sub)?totals?:?", re.IGNORECASE)
DATE_COLUMNS = tuple(column for column in KBART_COLUMNS if column.startswith("date_"))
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
}

CleanRow = tuple[int, str, tuple[str, ...], dict[str, str] | None]


@dataclass
class Batch:
    rows: list[CleanRow] = field(default_factory=list)  # line, title key, KBART cells, other cells
    failed: list[str] = field(default_factory=list)  # the cells of each, separated by tabs
    problems: list[Problem] = field(default_factory=list)
    fraction_read: float = 0.0


class TitleList:
    def __init__(self, path: Path, date_order: DateOrder | None = None) -> None:
        self._path = path
        self.remarks: list[str] = []  # on the file as a whole, known after the last batch
        order = cache(lambda: date_order or evident_order(self._date_cells()))
        readers = READERS | {
            column: partial(read_date, order=order, is_end="last" in column) for column in DATE_COLUMNS
        }
        self._readers = {column: lru_cache(REMEMBERED_VALUES)(read) for column, read in readers.items()}

    def batches(self) -> Iterator[Batch]:
        """Raises InputError, even after the last batch, if the file cannot be trusted as a whole."""
        for table, header in self._list(self.remarks):
            self.remarks += header.remarks()
            for rows in _in_batches(_whole_rows(table, header)):
                batch = self._read(rows, header)
                batch.fraction_read = table.fraction_read
                yield batch

    def _list(self, remarks: list[str]) -> Iterator[tuple[Table, Header]]:
        """Yield the one title list, passing over a workbook's cover sheet or a zipped read-me."""
        found = None
        for table in tables(self._path):
            if header := find_header(table):
                if found:
                    raise InputError(
                        f"The file holds more than one title list ({found.name} and {table.name}). "
                        "Save each as a file of its own, and load it as its own package."
                    )
                if CHANGE_COLUMN in header.other_names.values():
                    raise InputError(
                        "The file holds only changes. Loading it would withdraw every other title, so load a full list."
                    )
                found = table
                yield table, header
            elif len(remarks) < MAX_REMARKS:
                remarks.append(f"{table.name[:100]} was passed over, because it has no KBART header row.")
        if not found:
            is_empty = not any(next(table.rows, None) for table in tables(self._path))
            raise InputError(
                "The file is empty."
                if is_empty
                else "The file is not a KBART title list: no header row names publication_title "
                "and other KBART columns."
            )

    def _date_cells(self) -> Iterator[str]:
        """A second pass over the file, which only a list with ambiguous dates needs."""
        for table, header in self._list([]):
            positions = [header.positions[name] for name in DATE_COLUMNS if name in header.positions]
            for _, cells in table.rows:
                yield from (values.tidy(cells[at]) for at in positions if at < len(cells) and cells[at])

    def _read(self, rows: list[Row], header: Header) -> Batch:
        table = [values.tidy_column(column) for column in zip_longest(*(cells for _, cells in rows), fillvalue="")]
        blank = [""] * len(rows)
        table += [blank] * (header.width - len(table))
        columns: dict[str, list[str]] = {}
        remarks: dict[int, list[tuple[str, str, Reading]]] = {}
        for name in KBART_COLUMNS:
            columns[name] = table[header.positions[name]] if name in header.positions else blank
            for index, typed, reading in self._read_column(name, columns):
                remarks.setdefault(index, []).append((name, typed, reading))
        for position, column in enumerate(table[header.width :], header.width):
            for index, typed in compress(enumerate(column), column):
                stray = kept(typed, "This cell is past the last heading. The cells before it may be shifted.")
                remarks.setdefault(index, []).append((header.other_name(position), typed, stray))

        titles = columns["publication_title"]
        suspects = set(remarks)
        suspects.update(_where_blank(titles))
        if "title_url" in header.positions:
            suspects.update(_where_blank(columns["title_url"]))
        if sum(map(len, rows[-1][1])) > MAX_ROW_CHARACTERS:  # such a row ends its batch
            suspects.add(len(rows) - 1)

        batch = Batch()
        left_out = set()
        for index in sorted(suspects):
            line, cells = rows[index]
            if index in remarks and read_header(cells):  # lists joined end to end repeat it
                _check_same_header(line, cells, header)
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
        clean = zip(
            (line for line, _ in rows),
            title_keys(columns),
            zip(*columns.values(), strict=True),
            _other_cells(table, header),
            strict=True,
        )
        batch.rows = [row for row in clean if row[0] not in left_out]
        return batch

    def _read_column(self, name: str, columns: dict[str, list[str]]) -> list[tuple[int, str, Reading]]:
        """Replace the column with what its cells mean, and return the remarks by row."""
        if name not in self._readers or not any(columns[name]):
            return []
        cells, read = columns[name], self._readers[name]
        distinct = set(cells) - {""}
        unusual = filterfalse(IN_ORDER[name], distinct) if name in IN_ORDER else distinct
        readings = {typed: read(typed) for typed in unusual}
        if changed := {typed: meant for typed, (meant, _, _) in readings.items() if meant != typed}:
            columns[name] = list(map(changed.get, cells, cells))
        remarked = {typed for typed, reading in readings.items() if reading.outcome}
        if not remarked:
            return []
        return [(at, typed, readings[typed]) for at, typed in enumerate(cells) if typed in remarked]


def _whole_rows(table: Table, header: Header) -> Iterator[Row]:
    """The table's rows, refusing a file that stops inside one.

    Some lists leave out empty cells at the end of a row, so a short last row passes if such rows are common.
    """
    widths: Counter[int] = Counter()
    row = None
    for row in table.rows:
        widths[len(row[1])] += 1
        if len(row[1]) > MAX_COLUMNS:
            if any(row[1][MAX_COLUMNS:]):
                raise InputError(f"Line {row[0]:,} has more than {MAX_COLUMNS} columns.")
            del row[1][MAX_COLUMNS:]
        yield row
    if not row:
        raise InputError("The title list has a header but no titles.")
    last = len(row[1])
    as_short = sum(count for width, count in widths.items() if 1 < width <= last) - (last > 1)
    if table.ends_mid_line and last < header.width and as_short * 10 < widths.total():
        raise InputError(
            f"The file is cut short: it stops in the middle of line {row[0]:,}. "
            "Download it again or, if that line is whole, add a line break after it."
        )


def _in_batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    for row in rows:
        batch.append(row)
        if len(batch) == BATCH_ROWS or len("".join(row[1])) > MAX_ROW_CHARACTERS:
            yield batch
            batch = []
    if batch:
        yield batch


def _where_blank(column: list[str]) -> list[int]:
    return [] if all(column) else [index for index, cell in enumerate(column) if not cell]


def _check_same_header(line: int, cells: list[str], header: Header) -> None:
    if read_header(cells) != header:
        raise InputError(f"Line {line:,} starts another list, with other columns. Load it separately.")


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
