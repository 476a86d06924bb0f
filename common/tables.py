"""Stream the rows of delimited text or an Excel workbook, as lists of text with line numbers.

for line, cells in rows(path):
    print(line, cells[0])

Text may be plain, gzipped or zipped, and separated by tabs, commas, semicolons or pipes.
"""

import io
import math
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import charset_normalizer

from common import encodings, workbooks
from common.archives import Member, members
from common.errors import InputError

Row = tuple[int, list[str]]

DELIMITERS = "\t,;|"
MAX_LINE_CHARACTERS = 1_000_000
MAX_LINES_IN_A_CELL = 200
MAX_CELLS_IN_A_LINE = 16_384  # as in Excel
# With more tabs than this between two quotes, they are quotation marks in different cells.
MAX_TABS_IN_A_CELL = 2
BLOCK_CHARACTERS = 2**14
SAMPLE_BYTES = 2**18
SAMPLE_LINES = 60
QUOTED = re.compile(r'"((?:[^"]++|"")*+)("?)')
NOT_TEXT = (
    "The file is neither delimited text (UTF-8, UTF-16 or Windows-1252) nor an .xlsx workbook. "
    "If it is text in another encoding, name that encoding or save the file as UTF-8."
)


@dataclass
class Table:
    """One text file or worksheet. Its rows can be read once, and blank ones are left out."""

    name: str  # of the worksheet, or of the file in a zip file
    rows: Iterator[Row]
    encoding: str = ""  # of text, known once a row has been read
    fraction_read: float = 0.0
    ends_mid_line: bool = False  # known once the last row has been read


def rows(path: Path) -> Iterator[Row]:
    """Yield the rows of every table in the file. Cells keep their surrounding spaces."""
    for table in tables(path):
        yield from table.rows


def tables(path: Path, encoding: str = "", heading: re.Pattern[str] | None = None) -> Iterator[Table]:
    """Without an encoding, text is taken for UTF-8, UTF-16 or Windows-1252, whichever fits.

    If a line matches `heading`, the delimiter is detected from that line alone, since cells may hold semicolons.
    """
    if workbooks.is_workbook(path):
        for name, sheet_rows in workbooks.sheets(path):
            yield Table(name, sheet_rows)
    else:
        for member in members(path):
            table = Table(member.name, iter(()), encoding)
            table.rows = _text_rows(member, table, heading)
            yield table


def _text_rows(member: Member, table: Table, heading: re.Pattern[str] | None) -> Iterator[Row]:
    blocks = _blocks_of_lines(member, table)
    start: list[str] = []
    while len(start) < SAMPLE_LINES and (block := next(blocks, None)):
        start += block
    if start and (declared := re.fullmatch(r'"?sep=(.)"?\s*', start[0])):  # Excel's convention
        delimiter, start[0] = declared[1], ""
    else:
        sample = start[:SAMPLE_LINES]
        delimiter = _delimiter([line for line in sample if heading and heading.search(line)][:1] or sample)
    splitter = _Splitter(chain([start], blocks), delimiter)
    blank = delimiter + ' \t"\xa0'
    while splitter.ahead or splitter.read_on():
        if (line := splitter.ahead.popleft()).strip(blank):
            number = splitter.lines_read - len(splitter.ahead)
            yield number, splitter.split(line) if '"' in line else line.split(delimiter)


def _blocks_of_lines(member: Member, table: Table) -> Iterator[list[str]]:
    is_named = bool(table.encoding)
    table.encoding = table.encoding or _encoding(member.stream)
    text = io.TextIOWrapper(member.stream, table.encoding)
    number, ends_mid_line = 0, False
    try:
        while block := text.read(BLOCK_CHARACTERS) + text.readline(MAX_LINE_CHARACTERS):
            ends_mid_line = not block.endswith("\n")
            lines = block.removesuffix("\n").split("\n")
            number += len(lines)
            if len(lines[-1]) >= MAX_LINE_CHARACTERS:
                raise InputError(f"Line {number:,} is over {MAX_LINE_CHARACTERS:,} characters.")
            # DOS ends a file with Ctrl-Z, PostgreSQL cannot store NUL, and joined files hold byte-order marks.
            if "\x1a" in block or "\0" in block or "\ufeff" in block:
                lines = [line.rstrip("\x1a").replace("\0", "").replace("\ufeff", "") for line in lines]
            table.fraction_read = member.fraction_read()
            yield lines
    except UnicodeError as error:
        name = encodings.short_name(table.encoding)
        raise InputError(
            f"The file is not {name} text, or is cut short. Name another encoding."
            if is_named
            else f"The file starts as {name} text, but soon after line {number:,} it is cut short "
            "or in another encoding. Name its encoding, or save it again as UTF-8."
        ) from error
    finally:
        if not member.stream.closed:
            text.detach()  # the stream is the archive's to close
    table.ends_mid_line = ends_mid_line


def _encoding(stream: BinaryIO) -> str:
    """Judge by the first stretch that is not ASCII, since ASCII reads the same either way."""
    while (sample := stream.read(SAMPLE_BYTES)) and sample.isascii():
        if sample.count(0) > len(sample) // 4:
            raise InputError(NOT_TEXT)
    for _ in range(SAMPLE_BYTES):  # end on a whole character
        if sample[-1:].isascii() or not (more := stream.read(2)):
            break
        sample += more
    stream.seek(0)
    matches = charset_normalizer.from_bytes(
        sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf, preemptive_behaviour=False
    )
    # Vendors' text is often messy, but other encodings are almost never valid UTF-8 by chance.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match is None or str(match).count("\0") > len(sample) // 20:
        raise InputError(NOT_TEXT)
    return match.encoding


def _delimiter(sample: list[str]) -> str:
    """The character that parts the most cells in lines of equal width."""
    lines = [re.sub(r'"[^"\t]*"', "", line) for line in sample if line.strip()]
    if sum("\t" in line for line in lines) * 2 > len(lines):
        return "\t"  # prose is full of commas, but has no tabs

    def cells_parted(delimiter: str) -> int:
        widths = Counter(line.count(delimiter) for line in lines)
        return max((width * times for width, times in widths.items()), default=0)

    return max(DELIMITERS, key=cells_parted)


class _Splitter:
    """Splits lines as CSV does, except that a quote which does not wrap a whole cell is text.

    The csv module cannot do this: it strips the quotes from `"Race" and Class`, and lets one
    unclosed quote swallow the rest of the file.
    """

    def __init__(self, blocks: Iterator[list[str]], delimiter: str) -> None:
        self.ahead: deque[str] = deque()
        self.lines_read = 0
        self._blocks = blocks
        self._delimiter = delimiter

    def read_on(self) -> bool:
        lines = next(self._blocks, [])
        self.ahead += lines
        self.lines_read += len(lines)
        return bool(lines)

    def split(self, line: str) -> list[str]:
        if line[0] == '"' and line.find('"', 1) == len(line) - 1 and "\t" not in line:
            return [line[1:-1]]  # the usual line of a list of IDs
        cells: list[str] = []
        rest: str | None = line
        while rest is not None:
            if rest.lstrip(" ").startswith('"') and (quoted := self._quoted(rest.lstrip(" "))):
                cell, rest = quoted
            else:
                cell, found, after = rest.partition(self._delimiter)
                rest = after if found else None
            cells.append(cell)
            if len(cells) > MAX_CELLS_IN_A_LINE:
                raise InputError(f"A line has more than {MAX_CELLS_IN_A_LINE:,} cells.")
        return cells

    def _quoted(self, text: str) -> tuple[str, str | None] | None:
        """The quoted cell that `text` opens with and what follows it, or None if it is not one."""
        borrowed = 0
        while match := QUOTED.match(text):
            if self._delimiter == "\t" and match[1].count("\t") > MAX_TABS_IN_A_CELL:
                return None
            if match[2]:
                after = text[match.end() :].lstrip(" ")
                if after and after[0] != self._delimiter:
                    return None
                for _ in range(borrowed):
                    self.ahead.popleft()
                return match[1].replace('""', '"'), after[1:] if after else None
            if borrowed == len(self.ahead):
                self.read_on()
            if borrowed in (len(self.ahead), MAX_LINES_IN_A_CELL):
                return None
            if len(text) > MAX_LINE_CHARACTERS:
                return None
            text += "\n" + self.ahead[borrowed]
            borrowed += 1
        return None
