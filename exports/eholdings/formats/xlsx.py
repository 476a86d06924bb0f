"""A workbook of text cells, so that ISBNs and dates stay as they are and nothing runs as a formula."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from exports.eholdings.formats.base import Format, Sink, register
from exports.eholdings.tables import Table

SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767
LONG_CELLS = "Long cells"
WIDEST_COLUMN = 60
_TEXT_FORMAT = 49  # Excel's number for its built-in format "@"
_PIECE = CELL_CHARACTERS // 2  # always fits, though Excel counts some characters as two


@register
class Xlsx(Format):
    name = extension = "xlsx"
    label = "Excel (XLSX)"

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables
        with table.cells() as blocks:
            name = "Titles" if table.has_titles else "Packages"
            write_workbook(sink.out, sink.scratch, name, table.headings, blocks, lambda rows: sink.wrote(table, rows))


def write_workbook(
    out: IO[bytes],
    scratch: Path,
    name: str,
    headings: list[str],
    blocks: Iterable[list[list[str]]],
    on_block: Callable[[int], object] = lambda rows: None,
) -> None:
    # Rows wait in the scratch folder, not in memory.
    options = {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True}
    path = scratch / "workbook"  # A zip file is not written from start to end.
    book = Workbook(path, options | {"default_format_properties": {"num_format": _TEXT_FORMAT}})
    sheets = _Sheets(book, name, headings)
    for number, block in enumerate(blocks):
        if number == 0:
            sheets.fit_columns(block)
        for row in block:
            sheets.append(row)
        on_block(len(block))
    book.close()
    with path.open("rb") as file:
        shutil.copyfileobj(file, out)


class _Sheets:
    """A table that continues on `name 2` and so on past Excel's row limit."""

    def __init__(self, book: Workbook, name: str, headings: list[str]) -> None:
        self._book = book
        self._name = name
        self._headings = headings
        self._widths = [len(heading) for heading in headings]
        self._count = 0
        self._long_cells: _Sheets | None = None
        self._add_sheet()

    def fit_columns(self, rows: list[list[str]]) -> None:
        self._widths = [max(map(len, column)) for column in zip(self._headings, *rows, strict=True)]
        self._set_widths()

    def append(self, cells: list[str]) -> None:
        if self._row == SHEET_ROWS:
            self._add_sheet()
        row, write = self._row, self._sheet.write_string
        for column, text in enumerate(cells):
            if text:
                write(row, column, text if len(text) <= _PIECE else self._shortened(text, column))
        self._row += 1

    def _add_sheet(self) -> None:
        self._count += 1
        self._sheet = self._book.add_worksheet(self._name if self._count == 1 else f"{self._name} {self._count}")
        self._sheet.freeze_panes(1, 0)
        self._sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self._set_widths()
        bold = self._book.add_format({"bold": True})
        for column, heading in enumerate(self._headings):
            self._sheet.write_string(0, column, heading, bold)
        self._row = 1

    def _set_widths(self) -> None:
        for column, width in enumerate(self._widths):
            self._sheet.set_column(column, column, min(width + 3, WIDEST_COLUMN))

    def _shortened(self, text: str, column: int) -> str:
        """What fits in a cell. The rest goes to the sheet for long cells."""
        if len(text.encode("utf-16-le")) <= 2 * CELL_CHARACTERS:
            return text
        notice = f' [continued on the sheet "{LONG_CELLS}"]'
        kept = _PIECE - len(notice)
        place = f"{self._sheet.name}!{xl_rowcol_to_cell(self._row, column)}"
        self._long_cells = self._long_cells or _Sheets(self._book, LONG_CELLS, ["Cell", "Continuation"])
        for start in range(kept, len(text), _PIECE):
            self._long_cells.append([place, text[start : start + _PIECE]])
        return text[:kept] + notice
