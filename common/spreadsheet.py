"""The CSV and XLSX writers behind every export and report. No cell that they write can run as a formula.

with run.file("report.csv") as file:
    write_csv(file.out, ["Line", "Reason"], [(3, "=1+1 is not an ISSN")])
"""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell

Row = Sequence[object]

SHEET_ROWS = 1_048_576
CELL_CHARACTERS = 32_767
LONG_CELLS_SHEET = "Long cells"
_PIECE = CELL_CHARACTERS // 2  # always fits, though Excel counts some characters as two

csv.field_size_limit(2**31 - 1)  # a title's notes, joined in one cell, can pass the default of 128 KB

_FORMULA_SIGNS = "=+-@\uff1d\uff0b\uff0d\uff20"  # East Asian editions of Excel also accept the full-width signs
# Apostrophes that are already in front count too, so that `unguard` can always tell ours from the text's own.
_FORMULA = re.compile(rf"'*(?:[\t\r\n]| *[{re.escape(_FORMULA_SIGNS)}](?!\Z))")
_OPENERS = bytes({character.encode()[0] for character in f"{_FORMULA_SIGNS}'\t\r\n"})
_OPENERS_TO_EQUALS = bytes.maketrans(_OPENERS, b"=" * len(_OPENERS))


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run: `=1+1` becomes `'=1+1`. A lone `-` stays."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """The inverse of `guard`, for reading our own files back."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


class CsvWriter:
    """RFC 4180 in UTF-8 with a BOM and CRLF, unless another system's layout says otherwise."""

    def __init__(self, out: IO[bytes], *, bom: bool = True, line_end: bytes = b"\r\n") -> None:
        self._out = out
        self._line_end = line_end
        self._buffer = io.StringIO()
        self._writer = csv.writer(self._buffer)
        if bom:
            out.write(BOM_UTF8)

    def write_row(self, row: Row) -> None:
        """Write one row. None is an empty cell, and numbers stay numbers."""
        self._out.write(self._encode(row) + self._line_end)

    def write_encoded(self, lines: Sequence[bytes]) -> None:
        """Write rows that are CSV already, one an item and without line ends, such as those from PostgreSQL's COPY.

        One pass over the block finds the few rows that might hold a formula, and only those are taken apart.
        """
        if not lines:
            return
        if _may_hold_formula(b",".join(lines)):
            lines = [self._encode(decode_line(line)) if _may_hold_formula(line) else line for line in lines]
        self._out.write(self._line_end.join(lines))
        self._out.write(self._line_end)

    def _encode(self, row: Row) -> bytes:
        self._buffer.seek(0)
        self._buffer.truncate()
        self._writer.writerow(
            [cell if cell is None or isinstance(cell, int | float) else guard(str(cell)) for cell in row]
        )
        return self._buffer.getvalue().removesuffix("\r\n").encode(errors="replace")


def _may_hold_formula(data: bytes) -> bool:
    """Whether a formula sign opens any comma-separated piece, after quotes and spaces. It errs towards yes."""
    # FOLIO's layout has a lone dash in most rows.
    outline = data.replace(b",-,", b",").translate(_OPENERS_TO_EQUALS, b'" ')
    return outline.startswith(b"=") or b",=" in outline


def decode_line(line: bytes) -> list[str]:
    """The cells of one CSV row."""
    return next(csv.reader([line.decode()])) or [""]


def write_csv(out: IO[bytes], headings: Row, rows: Iterable[Row]) -> int:
    """Write a whole table, and return the number of rows below the headings."""
    writer = CsvWriter(out)
    writer.write_row(headings)
    count = 0
    for row in rows:
        writer.write_row(row)
        count += 1
    return count


class XlsxWriter:
    """A workbook of text cells, so that ISBNs and dates stay as they are. Rows wait in `scratch`, not in memory.

    A table past Excel's row limit continues on further sheets. A cell past its length limit points to the
    sheet "Long cells", which holds the rest.
    """

    def __init__(self, out: IO[bytes], scratch: Path, *, sheet_rows: int = SHEET_ROWS) -> None:
        self._book = xlsxwriter.Workbook(out, {"constant_memory": True, "tmpdir": str(scratch), "use_zip64": True})
        self._text = self._book.add_format({"num_format": "@"})
        self._bold = self._book.add_format({"num_format": "@", "bold": True})
        self._sheet_rows = sheet_rows
        self._long_cells: _Table | None = None

    def write_table(self, name: str, headings: Sequence[str], rows: Iterable[Row]) -> int:
        """Write a table on sheets called `name`, `name 2` and so on, and return its number of rows."""
        table = _Table(self, name, headings)
        count = 0
        for row in rows:
            table.append(row)
            count += 1
        return count

    def close(self) -> None:
        self._book.close()

    def _spill(self, text: str, place: str) -> str:
        """Move the end of a text that is too long to the sheet for long cells, and return what stays."""
        notice = f' [continued on the sheet "{LONG_CELLS_SHEET}"]'
        kept = _PIECE - len(notice)
        self._long_cells = self._long_cells or _Table(self, LONG_CELLS_SHEET, ["Cell", "Continuation"])
        for start in range(kept, len(text), _PIECE):
            self._long_cells.append([place, text[start : start + _PIECE]])
        return text[:kept] + notice


class _Table:
    def __init__(self, workbook: XlsxWriter, name: str, headings: Sequence[str]) -> None:
        self._workbook = workbook
        self._name = name
        self._headings = headings
        self._sheets = 0
        self._add_sheet()

    def append(self, row: Row) -> None:
        if self._row == self._workbook._sheet_rows:
            self._add_sheet()
        self._write(row, self._workbook._text)

    def _add_sheet(self) -> None:
        self._sheets += 1
        self._sheet = self._workbook._book.add_worksheet(
            self._name if self._sheets == 1 else f"{self._name} {self._sheets}"
        )
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(self._headings) - 1, 22)
        self._row = 0
        self._write(self._headings, self._workbook._bold)

    def _write(self, row: Row, style: Format) -> None:
        for column, cell in enumerate(row):
            if cell is None or cell == "":
                continue
            text = str(cell)
            if len(text) > _PIECE and len(text.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
                text = self._workbook._spill(text, f"{self._sheet.name}!{xl_rowcol_to_cell(self._row, column)}")
            if text.startswith("<r>"):
                # XlsxWriter would take this for its own rich-text markup and copy it into the sheet unescaped.
                self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:], style)
            else:
                self._sheet.write_string(self._row, column, text, style)
        self._row += 1
