"""Write records to files in a format. Nothing here knows of jobs.

with RecordWriter(run.file, "bibs", FORMATS["marc"]) as writer:
    for batch in stored_records(record_ids):
        writer.write(batch)
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from itertools import filterfalse
from typing import Any, BinaryIO, Protocol

from catalog.marc import stored
from catalog.marc.formats import MARC, MARCXML, Format
from catalog.sql import NUMBERS, fetch, numbers
from common.bulk import batched

OVERSIZE_SUFFIX = f"-oversize.{MARCXML.extension}"
BATCH_RECORDS = 2_000
# Larger records are fetched apart, so that a batch stays within BATCH_BYTES whatever it holds.
USUAL_RECORD_BYTES = 8_000
BATCH_BYTES = BATCH_RECORDS * USUAL_RECORD_BYTES
# Fewer than a batch, since MARCXML is about three times the size of the stored bytes.
RENDERED_AT_ONCE = 100


class Output(Protocol):
    out: BinaryIO
    rows: int | None


Opener = Callable[[str], AbstractContextManager[Output]]


def stored_records(record_ids: Sequence[int]) -> Iterator[list[bytes]]:
    """The stored bytes of these records, live or not, in the order given and in batches."""
    for start in range(0, len(record_ids), BATCH_RECORDS):
        batch = record_ids[start : start + BATCH_RECORDS]
        usual = _column(f"CASE WHEN length(marc) <= {USUAL_RECORD_BYTES} THEN marc END", batch)
        records = [usual[record_id] for record_id in batch]
        if all(records):
            yield records
            continue
        sizes = _column("length(marc)", [record_id for record_id in batch if not usual[record_id]])
        for run in _runs(batch, sizes):
            large = _column("marc", [record_id for record_id in run if record_id in sizes])
            yield [usual[record_id] or large[record_id] for record_id in run]


def _column(expression: str, record_ids: Sequence[int]) -> dict[int, Any]:
    statement = f"SELECT id, {expression} FROM catalog_record WHERE id = ANY({NUMBERS})"
    return dict(fetch(statement, numbers(record_ids)))


def _runs(record_ids: Sequence[int], sizes: dict[int, int]) -> Iterator[Sequence[int]]:
    start = total = 0
    for index, record_id in enumerate(record_ids):
        total += sizes.get(record_id, 0)
        if total > BATCH_BYTES and index > start:
            yield record_ids[start:index]
            start, total = index, sizes.get(record_id, 0)
    yield record_ids[start:]


class RecordWriter(ExitStack):
    """Writes stored records to `stem.ext`, which continues in `stem_002.ext` past `max_bytes`.

    In an ISO 2709 export, records too large for that format go to `stem-oversize.xml`.
    """

    def __init__(self, open_file: Opener, stem: str, format: Format, max_bytes: int | None = None) -> None:
        super().__init__()
        self._open_file = open_file
        self._stem = stem
        self._format = format
        self._max_bytes = max_bytes
        self._files = 0
        self._side_file: _File | None = None
        self._current = self.enter_context(ExitStack())
        self._next_file()

    def write(self, records: list[bytes]) -> None:
        if self._format is not MARC:
            for few in batched(records, RENDERED_AT_ONCE):
                self._write_rendered([self._format.render(data) for data in few])
            return
        if oversize := list(filter(stored.is_oversize, records)):
            if self._side_file is None:
                self._side_file = _File(self, self._open_file, self._stem + OVERSIZE_SUFFIX, MARCXML)
            for data in oversize:
                self._side_file.write([MARCXML.render(data)])
            records = list(filterfalse(stored.is_oversize, records))
        self._write_rendered(records)

    def _write_rendered(self, pieces: list[bytes]) -> None:
        if self._max_bytes is None or self._file.size + sum(map(len, pieces)) <= self._max_bytes:
            self._file.write(pieces)
            return
        for piece in pieces:
            if self._file.output.rows and self._file.size + len(piece) > self._max_bytes:
                self._next_file()
            self._file.write([piece])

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

    def write(self, pieces: list[bytes]) -> None:
        self.output.out.writelines(pieces)
        self.output.rows = (self.output.rows or 0) + len(pieces)
        self.size += sum(map(len, pieces))
