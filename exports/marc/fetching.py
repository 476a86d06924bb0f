"""Read stored records, live or not, in any order and within a fixed amount of memory.

A batch is read in the table's order, which is much the cheapest, and is put in the order asked for here.
Records travel joined together, since handling each by itself would cost more than finding it.
"""

import mmap
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, compress, groupby
from operator import not_
from typing import Any, NamedTuple

import orjson
import psycopg
from django.db import connection

from catalog import sql
from catalog.marc.stored import MAX_FIELD_SIZE
from common import bulk

BATCH_RECORDS = 34_000
# Any of a batch's records that do not fit in this are fetched apart, in runs of RUN_BYTES.
BUFFER_BYTES = 96 * 2**20
RUN_BYTES = 8 * 2**20
# So few that they stay in the processor's cache, and need no fresh memory from the system.
RECORDS_JOINED = 64

# Longer records are fetched apart. That bounds the size of a row, and all that are left fit ISO 2709.
_CHUNKS = f"""
    SELECT start - 1, chunk.* FROM generate_series(1, %s::int, {RECORDS_JOINED}) AS start,
    LATERAL (SELECT (%s::int8[])[start : start + {RECORDS_JOINED - 1}] AS ids OFFSET 0) AS wanted,
    LATERAL (
        SELECT array_agg(id), array_agg(length(marc)), string_agg(marc, '')
        FROM catalog_record WHERE {{}} AND length(marc) <= {MAX_FIELD_SIZE} HAVING count(*) > 0
    ) AS chunk
"""
_SCATTERED = _CHUNKS.format("id = ANY(ids)")
# One descent of the index for the chunk. The `+ 0` keeps the planner from making one for each record.
_NEIGHBOURS = _CHUNKS.format("id BETWEEN ids[1] AND ids[cardinality(ids)] AND id + 0 = ANY(ids)")
# Only a bitmap scan reads ahead, which scattered records need once the catalogue outgrows memory.
# The concurrency is 1 by default, and must stay 0 where the system cannot read ahead.
_PLAN = """
    SET LOCAL enable_indexscan = %s;
    SET LOCAL enable_memoize = off;
    SELECT set_config('effective_io_concurrency', '32', true) WHERE current_setting('effective_io_concurrency') = '1'
"""

# Kept for the process's next part, since fresh memory is slow to come by.
_spare_buffers: list[memoryview] = []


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


def stored_records(record_ids: Sequence[int]) -> Iterator[list[bytes]]:
    """The stored bytes of each record, a few at a time."""
    return map(Piece.records, pieces(record_ids))


def pieces(record_ids: Sequence[int]) -> Iterator[Piece]:
    """A piece lasts until the next is asked for."""
    buffer = _spare_buffers.pop() if _spare_buffers else _new_buffer()
    for start in range(0, len(record_ids), BATCH_RECORDS):
        yield from _pieces_of_batch(record_ids[start : start + BATCH_RECORDS], buffer)
    _spare_buffers.append(buffer)


def _new_buffer() -> memoryview:
    """It takes up memory only as it is filled."""
    memory = mmap.mmap(-1, BUFFER_BYTES, flags=mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # Not every system has huge pages.
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(memory)


def _pieces_of_batch(record_ids: Sequence[int], buffer: memoryview) -> Iterator[Piece]:
    all_starts, all_ends = _fill(buffer, record_ids)
    apart = _fetched_apart(list(compress(record_ids, map(not_, all_ends))))
    done = 0
    while done < len(record_ids):
        ends = all_ends[done : done + RECORDS_JOINED]
        if 0 in ends:
            del ends[ends.index(0) :]
        starts = all_starts[done : done + len(ends)]
        if not ends:
            piece = Piece(next(apart), 1)
        elif starts[1:] == ends[:-1]:
            piece = Piece(buffer[starts[0] : ends[-1]], len(ends))
        else:
            piece = Piece(b"".join([buffer[start:end] for start, end in zip(starts, ends, strict=True)]), len(ends))
        yield piece
        done += piece.rows


def _fill(buffer: memoryview, record_ids: Sequence[int]) -> tuple[list[int], list[int]]:
    """Fetch records into the buffer, and say where each starts and ends. One that is not there ends at 0."""
    starts = array("I", [0]) * len(record_ids)
    ends = starts[:]
    order = sorted(range(len(record_ids)), key=record_ids.__getitem__)
    ascending = list(map(record_ids.__getitem__, order))
    end = 0
    for first, found, sizes, data in _chunks(ascending):
        if end + len(data) > len(buffer):
            continue
        buffer[end : end + len(data)] = data
        wanted, places = ascending[first : first + RECORDS_JOINED], order[first : first + RECORDS_JOINED]
        if found != wanted:  # Some were too long, or an update has moved them in the table.
            places = list(map(dict(zip(wanted, places, strict=True)).__getitem__, found))
        for place, size in zip(places, sizes, strict=True):
            starts[place] = end
            ends[place] = end = end + size
    return starts.tolist(), ends.tolist()


def _chunks(ascending: list[int]) -> Iterator[tuple[int, list[int], list[int], bytes]]:
    """For every few of the ids: the index of the first, and the ids, sizes and joined bytes that were found."""
    are_neighbours = ascending[-1] - ascending[0] < 2 * len(ascending)
    statement = _NEIGHBOURS if are_neighbours else _SCATTERED
    ids = orjson.dumps(ascending).decode().replace("[", "{").replace("]", "}")
    with sql.using_indexes(), connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        bulk.execute(_PLAN, [are_neighbours])
        yield from cursor.stream(statement, [len(ascending), ids], binary=True)
        bulk.execute("SET LOCAL enable_indexscan TO DEFAULT")  # for a caller that is in a transaction


def _fetched_apart(record_ids: list[int]) -> Iterator[bytes]:
    sizes = _column("length(marc)", record_ids)
    totals = accumulate(sizes[each] for each in record_ids)
    for _, run in groupby(record_ids, key=lambda _: next(totals) // RUN_BYTES):
        ids = list(run)
        yield from map(_column("marc", ids).__getitem__, ids)


def _column(expression: str, record_ids: list[int]) -> dict[int, Any]:
    statement = f"SELECT id, {expression} FROM catalog_record WHERE id = ANY({sql.NUMBERS})"
    return dict(sql.fetch(statement, sql.numbers(record_ids)))
