"""Read stored records, live or not, in any order and within a fixed amount of memory.

A batch is read in the table's order, which is much the cheapest, and is put in the order asked for here.
Records travel joined together, since handling each by itself would cost more than finding it.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import numpy as np
import psycopg
from django.db import connection
from numpy.typing import NDArray

from catalog import sql
from catalog.marc.stored import MAX_FIELD_SIZE
from common import bulk
from exports.marc import arrays
from exports.marc.arrays import Numbers

BATCH_RECORDS = 25_000
# Any of a batch's records that do not fit in this are fetched apart, in runs of RUN_BYTES.
BUFFER_BYTES = 96 * 2**20
RUN_BYTES = 8 * 2**20
# So few that they stay in the processor's cache, and need no fresh memory from the system.
RECORDS_SENT, RECORDS_JOINED = 128, 512

# A record's id and size travel as one number, the size in this many of its bits.
_SIZE_BITS = MAX_FIELD_SIZE.bit_length()
# Longer records are fetched apart. That bounds the size of a row, and all that are left fit ISO 2709.
_CHUNKS = f"""
    SELECT chunk.* FROM generate_series(1, %s::int, {RECORDS_SENT}) AS start,
    LATERAL (SELECT (%b::int8[])[start : start + {RECORDS_SENT - 1}] AS few OFFSET 0) AS wanted,
    LATERAL (
        SELECT string_agg(int8send(id << {_SIZE_BITS} | length(marc)), ''), string_agg(marc, '')
        FROM catalog_record WHERE {{condition}} AND length(marc) <= {MAX_FIELD_SIZE} HAVING count(*) > 0
    ) AS chunk
"""
_SCATTERED = _CHUNKS.format(condition="id = ANY(few)")
# One descent of the index for the chunk: the `+ 0` keeps the planner from making one for each record.
# A chunk with no gaps needs no test of each id.
_IN_THEIR_RANGE = """
    id BETWEEN few[1] AND few[cardinality(few)]
    AND ((SELECT few[cardinality(few)] - few[1] < cardinality(few)) OR id + 0 = ANY(few))
"""
_NEIGHBOURS = _CHUNKS.format(condition=_IN_THEIR_RANGE)
_IS_LARGE = "SELECT pg_relation_size('catalog_record') > pg_size_bytes(current_setting('shared_buffers')) / 2"
# Only a bitmap scan reads ahead, which pays for scattered records once the table outgrows PostgreSQL's memory.
# The concurrency is 1 by default, and must stay 0 where the system cannot read ahead.
_PLAN = """
    SET LOCAL enable_bitmapscan = %s;
    SET LOCAL enable_indexscan = %s;
    SET LOCAL enable_memoize = off;
    SELECT set_config('effective_io_concurrency', '32', true) WHERE current_setting('effective_io_concurrency') = '1'
"""

# For every few records, the ids and sizes of those that were found, and their joined bytes.
Chunks = Iterator[tuple[bytes, bytes]]


class Piece(NamedTuple):
    """Stored records laid end to end. One that is too large for ISO 2709 is always alone."""

    data: bytes | memoryview
    rows: int

    def records(self) -> list[bytes]:
        data, records, start = bytes(self.data), [], 0
        for _ in range(self.rows - 1):
            size = int(data[start : start + 5])  # from its leader
            records.append(data[start : start + size])
            start += size
        return [*records, data[start:]]


def pieces(record_ids: Sequence[int] | Numbers) -> Iterator[Piece]:
    """A piece lasts until the next is asked for."""
    buffer = np.empty(BUFFER_BYTES, np.uint8).data  # It takes up memory only as it is filled.
    ids = np.asarray(record_ids, np.int64)
    for start in range(0, len(ids), BATCH_RECORDS):
        yield from _pieces_of_batch(ids[start : start + BATCH_RECORDS], buffer)


def _pieces_of_batch(record_ids: Numbers, buffer: memoryview) -> Iterator[Piece]:
    starts, ends = _places(record_ids, *_fill(buffer, _by_id(record_ids)))
    missing = np.flatnonzero(ends == 0)
    apart = _fetched_apart(record_ids[missing].tolist())
    done = 0
    for gap in [*missing.tolist(), len(record_ids)]:
        yield from _joined(buffer, starts[done:gap], ends[done:gap])
        if gap < len(record_ids):
            yield Piece(next(apart), 1)
        done = gap + 1


def _joined(buffer: memoryview, starts: Numbers, ends: Numbers) -> Iterator[Piece]:
    are_in_order = np.array_equal(starts[1:], ends[:-1])
    for first in range(0, len(starts), RECORDS_JOINED):
        few = slice(first, first + RECORDS_JOINED)
        if are_in_order:
            yield Piece(buffer[starts[first] : ends[few][-1]], len(ends[few]))
        else:
            pairs = zip(starts[few].tolist(), ends[few].tolist(), strict=True)
            yield Piece(b"".join([buffer[start:end] for start, end in pairs]), len(ends[few]))


def _fill(buffer: memoryview, chunks: Chunks) -> tuple[Numbers, Numbers]:
    """Lay records end to end in the buffer. Returns the ids and sizes of those that fit."""
    contents, end = bytearray(), 0
    for ids_and_sizes, data in chunks:
        if end + len(data) <= len(buffer):
            buffer[end : end + len(data)] = data
            contents += ids_and_sizes
            end += len(data)
    return np.divmod(arrays.numbers(bytes(contents)), 1 << _SIZE_BITS)


def _places(record_ids: Numbers, found: Numbers, sizes: Numbers) -> tuple[Numbers, Numbers]:
    """Where each record starts and ends in the buffer. One that is not there ends at 0."""
    order = arrays.order(record_ids)
    places = order[record_ids[order].searchsorted(found)]
    starts, ends = np.zeros_like(record_ids), np.zeros_like(record_ids)
    ends[places] = sizes.cumsum()
    starts[places] = ends[places] - sizes
    return starts, ends


def _by_id(record_ids: Numbers) -> Chunks:
    ids = np.sort(record_ids)
    if ids[-1] - ids[0] < 2 * len(ids) and np.diff(ids).all():
        return _chunks(_NEIGHBOURS, ids.astype(arrays.INT8), reads_ahead=False)
    return _chunks(_SCATTERED, ids.astype(arrays.INT8), reads_ahead=bulk.fetch(_IS_LARGE)[0][0])


def _chunks(statement: str, ascending: NDArray[np.generic], *, reads_ahead: bool) -> Chunks:
    wanted = arrays.parameter(ascending)
    with bulk.using_indexes(), connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        bulk.execute(_PLAN, [reads_ahead, not reads_ahead])
        yield from cursor.stream(statement, [len(ascending), wanted], binary=True)
        # For a caller that is in a transaction.
        bulk.execute("SET LOCAL enable_indexscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT")


def _fetched_apart(record_ids: list[int]) -> Iterator[bytes]:
    sizes = _column("length(marc)", record_ids)
    totals = accumulate(sizes[each] for each in record_ids)
    for _, run in groupby(record_ids, key=lambda _: next(totals) // RUN_BYTES):
        ids = list(run)
        yield from map(_column("marc", ids).__getitem__, ids)


def _column(expression: str, record_ids: list[int]) -> dict[int, Any]:
    statement = f"SELECT id, {expression} FROM catalog_record WHERE id = ANY({sql.NUMBERS})"
    return dict(bulk.fetch(statement, [sql.numbers(record_ids)], indexed=True))
