"""Read a KBART file in batches of clean rows, with a problem for everything else.

for batch in TitleList(path).batches():
    for line, key, cells, extra in batch.rows: ...
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from common.encodings import AccentedNames
from common.errors import InputError
from common.tables import Row, Table, tables
from holdings.kbart import values
from holdings.kbart.cleaning import DATE_COLUMNS, MAX_ROW_CHARACTERS, Cleaner, CleanRows
from holdings.kbart.dates import DateOrder, evident_order
from holdings.kbart.header import CHANGE_COLUMN, MAX_COLUMNS, Header, find_header

BATCH_ROWS = 500
MAX_REMARKS = 20


class TitleList:
    def __init__(self, path: Path, date_order: DateOrder | None = None, encoding: str = "") -> None:
        self._path = path
        self._named_encoding = encoding
        self.remarks: list[str] = []  # on the file as a whole, known after the last batch
        self.ends_mid_line = False  # likewise
        self.encoding = ""  # likewise, and none for a workbook
        self.accented_names = AccentedNames()
        self._date_order = cache(lambda: date_order or evident_order(self._date_cells()))

    def batches(self) -> Iterator[CleanRows]:
        """Raises InputError, even after the last batch, if the file cannot be trusted as a whole."""
        for table, header in self._list(self.remarks):
            self.remarks += header.remarks()
            cleaner = Cleaner(header, self._date_order)
            for rows in _in_batches(_whole_rows(table, header)):
                batch = cleaner.clean(rows)
                batch.fraction_read = table.fraction_read
                self.accented_names.look_at(*batch.names)
                yield batch
            self.ends_mid_line, self.encoding = table.ends_mid_line, table.encoding

    def _list(self, remarks: list[str]) -> Iterator[tuple[Table, Header]]:
        """Yield the one title list, passing over a workbook's cover sheet or a zipped read-me."""
        found = None
        for table in tables(self._path, self._named_encoding):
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
            is_empty = not any(next(table.rows, None) for table in tables(self._path, self._named_encoding))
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
