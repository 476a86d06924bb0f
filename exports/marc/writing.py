"""Write records to files in a format. Nothing here knows of jobs.

with RecordWriter(run.file, "bibs", FORMATS["marc"]) as writer:
    for records in stored_records(record_ids):
        writer.write(records)
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from itertools import filterfalse
from typing import Any, BinaryIO, Protocol

from django.db import transaction

from catalog.marc import stored
from catalog.marc.formats import MARC, MARCXML, Format
from catalog.sql import NUMBERS, fetch, numbers
from common.bulk import batched, execute

OVERSIZE_SUFFIX = f"-oversize.{MARCXML.extension}"
BATCH_RECORDS = 3_000
# Larger records are fetched apart, so that a batch stays within BATCH_BYTES whatever it holds.
USUAL_RECORD_BYTES = 8_000
BATCH_BYTES = BATCH_RECORDS * USUAL_RECORD_BYTES
# Fewer than a batch, since MARCXML is about three times the size of the stored bytes.
RENDERED_AT_ONCE = 100


class Output(Protocol):
    out: BinaryIO
    rows: int | None


Opener = Callable[[str], AbstractContextManager[Output]]


def batches(record_ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (record_ids[start : start + BATCH_RECORDS] for start in range(0, len(record_ids), BATCH_RECORDS))


def stored_records(record_ids: Sequence[int]) -> Iterator[list[bytes]]:
    """The stored bytes of these records, live or not, in the order given and in batches."""
    for batch in batches(record_ids):
        usual = _column(f"CASE WHEN length(marc) <= {USUAL_RECORD_BYTES} THEN marc END", batch)
        records = [usual[record_id] for record_id in batch]
        if all(records):
            yield records
            continue
        sizes = _column("length(marc)", [record_id for record_id in batch if not usual[record_id]])
        for run in _runs(batch, sizes):
            large = _column("marc", [record_id for record_id in run if record_id in sizes])
            yield [usual[record_id] or large[record_id] for record_id in run]


@transaction.atomic
def _column(expression: str, record_ids: Sequence[int]) -> dict[int, Any]:
    # Only a bitmap scan reads ahead, which scattered records need once the catalogue outgrows memory.
    # The setting is 1 by default, and must stay 0 where the system cannot read ahead.
    execute("""
        SET LOCAL enable_indexscan = off;
        SELECT set_config('effective_io_concurrency', '32', true)
        WHERE current_setting('effective_io_concurrency') = '1'
    """)
    statement = f"SELECT id, {expression} FROM catalog_record WHERE id = ANY({NUMBERS})"
    found = dict(fetch(statement, numbers(record_ids)))
    execute("SET LOCAL enable_indexscan TO DEFAULT")  # for a caller that is in a transaction
    return found


def _neighbours(record_ids: Sequence[int], max_bytes: int) -> bytes | None:
    """Records that lie close together and in order, as one piece of ISO 2709, if they fit it and `max_bytes`."""
    span = range(record_ids[0], record_ids[-1] + 1)
    if not 0 < len(span) <= 2 * len(record_ids) or list(record_ids) != sorted(record_ids):
        return None
    rows = fetch(
        f"""
        SELECT string_agg(marc, '') FROM (
            SELECT marc FROM catalog_record
            WHERE id BETWEEN %s AND %s AND id NOT IN (SELECT unnest({NUMBERS})) AND get_byte(marc, 0) <> %s
            ORDER BY id
        ) AS records
        HAVING count(*) = %s AND sum(length(marc)) <= %s
        """,
        *(span[0], span[-1], numbers(set(span).difference(record_ids)), stored.OVERSIZE_MARK[0]),
        *(len(record_ids), max_bytes),
    )
    return rows[0][0] if rows else None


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

    def copy(self, record_ids: Sequence[int]) -> None:
        """Write a batch as it is stored. Much of an export of everything need not be handled record by record."""
        room = min(BATCH_BYTES, self._max_bytes - self._file.size)
        if self._format is MARC and (joined := _neighbours(record_ids, room)):
            self._file.write([joined], rows=len(record_ids))
        else:
            for records in stored_records(record_ids):
                self.write(records)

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
        if self._file.size + sum(map(len, pieces)) <= self._max_bytes:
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

    def write(self, pieces: list[bytes], rows: int | None = None) -> None:
        self.output.out.writelines(pieces)
        self.output.rows = (self.output.rows or 0) + (rows or len(pieces))
        self.size += sum(map(len, pieces))
