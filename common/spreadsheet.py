"""The CSV writer behind every export and report. No cell that it writes can run as a formula.

with run.file("report.csv") as file:
    write_csv(file.out, ["Line", "Reason"], [(3, "=1+1 is not an ISSN")])
"""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from common.bulk import copying

Row = Sequence[object]

BLOCK_ROWS = 500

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
        """Write rows that are CSV already, one an item and without line ends, such as those from `csv_blocks`.

        One pass over the block finds the few rows that might hold a formula, and only those are taken apart.
        """
        if not lines:
            return
        if _may_hold_formula(b",".join(lines)):
            lines = [self._encode(_decode_line(line)) if _may_hold_formula(line) else line for line in lines]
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


def _decode_line(line: bytes) -> list[str]:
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


def write_query(
    out: IO[bytes], headings: Row, select: str, params: Sequence[Any], progress: Callable[[int], object]
) -> int:
    """As `write_csv`, for the rows of a query. See `csv_blocks`."""
    writer = CsvWriter(out)
    writer.write_row(headings)
    count = 0
    with csv_blocks(select, params) as blocks:
        for lines in blocks:
            writer.write_encoded(lines)
            progress(count := count + len(lines))
    return count


@contextmanager
def csv_blocks(select: str, params: Sequence[Any], *, null: str = r"\N") -> Iterator[Iterator[list[bytes]]]:
    """A query's rows as blocks of CSV lines, written by PostgreSQL. The connection can do nothing else meanwhile.

    No cell may be null. COPY quotes whatever looks like its `null`, so this default leaves empty cells bare.
    """
    statement = f"COPY ({select}) TO STDOUT (FORMAT csv, NULL '{null}')"
    with copying(statement, params) as copy:
        received = iter(copy)
        yield iter(lambda: [bytes(line[:-1]) for line in islice(received, BLOCK_ROWS)], [])
