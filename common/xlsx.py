"""Writes a table as a workbook of text cells, so that ISBNs and dates stay as they are and nothing runs as a formula.

The library must be told every sheet before it starts, so the rows are first spooled to a scratch file for each sheet.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import orjson
from rustpy_xlsxwriter import Format, write_worksheets

SHEET_ROWS = 1_048_576
# The library writes no ZIP64 entries, so a sheet's XML must stay under 4 GB. The margin is for escapes.
SHEET_BYTES = 3 * 2**30
CELL_CHARACTERS = 32_767
LONG_CELLS = "Long cells"
WIDEST_COLUMN = 60
_TEXT_FORMAT = 49  # Excel's number for its built-in format "@"
_PIECE = CELL_CHARACTERS // 2  # always fits, though Excel counts some characters as two
_CELL_MARKUP_BYTES = 60
_OS_ERROR = re.compile(r"(?:os error|Os \{ code:) (\d+)")

Block = list[list[str]]


def write_workbook(
    out: IO[bytes], scratch: Path, name: str, headings: list[str], blocks: Iterable[Block], wrote: Callable[[int], None]
) -> None:
    """`wrote` is called with a number of further rows, perhaps 0, for each block in each pass. It may raise."""
    with TemporaryDirectory(dir=scratch) as temporary:
        folder = Path(temporary)
        table, long_cells = _Table(folder, name, headings), _Table(folder, LONG_CELLS, ["Cell", "Continuation"])
        for block in blocks:
            table.add(block, long_cells)
            wrote(0)
        sheets = [(sheet, sheet.records(wrote)) for sheet in table.sheets]
        sheets += [(sheet, sheet.records(lambda _: wrote(0))) for sheet in long_cells.sheets if sheet.rows]
        text = Format().set_num_format_index(_TEXT_FORMAT)
        with _temporary_files_in(folder), _raising_os_errors():
            write_worksheets(
                [(sheet.name, records) for sheet, records in sheets],
                path := folder / "workbook.xlsx",
                freeze_panes={"general": {"row": 1}},
                header_format={"general": Format().set_num_format_index(_TEXT_FORMAT).set_bold()},
                column_formats={sheet.name: [text] * len(sheet.table.headings) for sheet, _ in sheets},
                column_widths={sheet.name: sheet.table.widths for sheet, _ in sheets},
                ignore_errors={sheet.name: sheet.table.headings for sheet, _ in sheets},
            )
        with path.open("rb") as file:
            shutil.copyfileobj(file, out)


class _Table:
    """It continues on the sheet `name 2` and so on past a sheet's limits."""

    def __init__(self, folder: Path, name: str, headings: list[str]) -> None:
        assert len(set(headings)) == len(headings), "The library takes each row as a dict."
        self.folder, self.name, self.headings = folder, name, headings
        self.sheets = [_Sheet(self, name)]
        self._fit_columns([])

    def add(self, block: Block, long_cells: "_Table | None" = None) -> None:
        if not self.sheets[0].rows:
            self._fit_columns(block)
        while block:
            if not self.sheets[-1].room:
                self.sheets.append(_Sheet(self, f"{self.name} {len(self.sheets) + 1}"))
            sheet = self.sheets[-1]
            rows, block = block[: sheet.room], block[sheet.room :]
            if long_cells and max(map(len, map("".join, rows))) > _PIECE:
                rows = [sheet.shortened(row, number, long_cells) for number, row in enumerate(rows, sheet.rows + 2)]
            sheet.add(rows)

    def _fit_columns(self, rows: Block) -> None:
        longest = (max(map(len, column)) for column in zip(self.headings, *rows, strict=True))
        self.widths: list[float] = [min(length + 3, WIDEST_COLUMN) for length in longest]


@dataclass
class _Sheet:
    table: _Table
    name: str
    rows: int = 0
    xml_bytes: int = 0

    @property
    def room(self) -> int:
        return SHEET_ROWS - 1 - self.rows if self.xml_bytes < SHEET_BYTES else 0

    def add(self, rows: Block) -> None:
        line = orjson.dumps(rows, option=orjson.OPT_APPEND_NEWLINE)
        with (self.table.folder / self.name).open("ab") as spool:
            spool.write(line)
        filled = len(rows) * len(self.table.headings) - sum(map(list.count, rows, repeat("")))
        self.rows += len(rows)
        self.xml_bytes += len(line) + filled * _CELL_MARKUP_BYTES

    def shortened(self, row: list[str], number: int, long_cells: _Table) -> list[str]:
        """What fits in each cell of the row with this number. The rest goes to `long_cells`."""
        notice = f' [continued on the sheet "{LONG_CELLS}"]'
        kept, cells = _PIECE - len(notice), list(row)
        for column, text in enumerate(row):
            if len(text.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
                place = f"{self.name}!{_letters(column)}{number}"
                long_cells.add([[place, text[start : start + _PIECE]] for start in range(kept, len(text), _PIECE)])
                cells[column] = text[:kept] + notice
        return cells

    def records(self, wrote: Callable[[int], None]) -> Iterator[dict[str, str]]:
        headings = self.table.headings
        if not self.rows:  # The library takes the headings from the first record, and skips empty cells.
            yield dict.fromkeys(headings, "")
            return
        with (self.table.folder / self.name).open("rb") as spool:
            for rows in map(orjson.loads, spool):
                yield from map(dict, map(zip, repeat(headings), rows))
                wrote(len(rows))


def _letters(column: int) -> str:
    """0 is A, and 26 is AA."""
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    """The library keeps each sheet's XML in TMPDIR, which is often in memory."""
    before = os.environ.get("TMPDIR")
    os.environ["TMPDIR"] = str(folder)
    try:
        yield
    finally:
        if before is None:
            del os.environ["TMPDIR"]
        else:
            os.environ["TMPDIR"] = before


@contextmanager
def _raising_os_errors() -> Iterator[None]:
    """The library reports a full disk with no errno, or as a Rust panic, which is not even an Exception."""
    try:
        yield
    except BaseException as error:
        if code := _OS_ERROR.search(str(error)):
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
        raise
