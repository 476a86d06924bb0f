"""Write records to files in a format. Nothing here knows of jobs.

with RecordWriter(run.file, "bibs", FORMATS["marc"]) as writer:
    for piece in pieces(record_ids):
        writer.copy(piece, None)
"""

import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from typing import BinaryIO, Protocol

from catalog.marc import stored
from catalog.marc.formats import MARC, MARCXML, Format
from exports.marc.fetching import Piece

OVERSIZE_SUFFIX = f"-oversize.{MARCXML.extension}"


class Output(Protocol):
    out: BinaryIO
    rows: int | None


Opener = Callable[[str], AbstractContextManager[Output]]


class RecordWriter(ExitStack):
    """Writes stored records to `stem.ext`, which continues in `stem_002.ext` past `max_bytes`.

    In an ISO 2709 export, records too large for that format go to `stem-oversize.xml`.
    """

    def __init__(self, open_file: Opener, stem: str, format: Format, max_bytes: int = sys.maxsize) -> None:
        super().__init__()
        self._open_file = open_file
        self._stem = stem
        self._format = format
        self._max_bytes = max_bytes
        self._files = 0
        self._side_file: _File | None = None
        self._current = self.enter_context(ExitStack())
        self._next_file()

    def copy(self, piece: Piece, drop: Callable[[bytes], bytes] | None) -> None:
        """Write stored records, if possible without taking them apart."""
        fits = self._file.size + len(piece.data) <= self._max_bytes
        if drop:
            self.write(map(drop, piece.records()))
        elif self._format is MARC and fits and not stored.is_oversize(bytes(piece.data[:1])):
            self._file.write(piece.data, piece.rows)
        else:
            self.write(piece.records())

    def write(self, records: Iterable[bytes]) -> None:
        for data in records:
            if self._format is MARC and stored.is_oversize(data):
                if self._side_file is None:
                    self._side_file = _File(self, self._open_file, self._stem + OVERSIZE_SUFFIX, MARCXML)
                self._side_file.write(MARCXML.render(data))
                continue
            rendered = self._format.render(data)
            if self._file.size + len(rendered) > self._max_bytes and self._file.output.rows:
                self._next_file()
            self._file.write(rendered)

    def _next_file(self) -> None:
        self._current.close()
        self._files += 1
        name = self._stem if self._files == 1 else f"{self._stem}_{self._files:03}"
        self._file = _File(self._current, self._open_file, f"{name}.{self._format.extension}", self._format)


class _File:
    """An open file, which is finished when `stack` is closed."""

    def __init__(self, stack: ExitStack, open_file: Opener, name: str, format: Format) -> None:
        self.output = stack.enter_context(open_file(name))
        self.output.rows = 0
        self.output.out.write(format.header)
        stack.callback(self.output.out.write, format.footer)
        self.size = len(format.header) + len(format.footer)

    def write(self, data: bytes | memoryview, rows: int = 1) -> None:
        self.output.out.write(data)
        self.output.rows = (self.output.rows or 0) + rows
        self.size += len(data)
