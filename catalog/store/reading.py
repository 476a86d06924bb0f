"""Reading records by the million, for exports.

Ids travel as NumPy arrays and records joined together, since a Python object for each costs as much as finding it.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import psycopg
from django.db import connection
from django.db.models import Aggregate, BinaryField, QuerySet
from numpy.typing import NDArray
from psycopg.adapt import Dumper

from catalog import sql
from catalog.marc.stored import MAX_FIELD_SIZE
from catalog.store.rows import packed_array
from common import bulk

Ids = NDArray[np.int64]

# So few that they stay in the processor's cache.
RECORDS_IN_A_CHUNK = 128

# A record's id and size travel as one number, the size in this many of its bits.
_SIZE_BITS = MAX_FIELD_SIZE.bit_length()
# Longer records are left out. That bounds the size of a row, and the rest all fit ISO 2709.
# OFFSET 0 is an optimisation fence, so that each slice of the array is taken once.
_CHUNKS = f"""
    SELECT chunk.* FROM generate_series(1, %s::int, {RECORDS_IN_A_CHUNK}) AS start,
    LATERAL (SELECT (%b::int8[])[start : start + {RECORDS_IN_A_CHUNK - 1}] AS few OFFSET 0) AS wanted,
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
# The column's covering index answers this alone.
_FIND_UUIDS = """
    SELECT string_agg(int8send(coalesce((
        SELECT CASE WHEN record_type = ANY(%s) AND (%s OR NOT deleted) THEN id ELSE -id END
        FROM catalog_record WHERE {} = wanted AND NOT undone
    ), 0)), '')
    FROM (SELECT unnest(%b::uuid[])) AS list (wanted)
"""


class Chunk(NamedTuple):
    """A few stored records laid end to end."""

    directory: bytes  # for `ids_and_sizes`
    data: bytes


def chunks(record_ids: Ids) -> Iterator[Chunk]:
    """The short records among these ids, deleted ones included, in whatever order is quickest to read."""
    ids = np.sort(record_ids)
    are_neighbours = ids[-1] - ids[0] < 2 * len(ids) and np.diff(ids).all()
    reads_ahead = not are_neighbours and bulk.fetch(_IS_LARGE)[0][0]
    statement, params = _NEIGHBOURS if are_neighbours else _SCATTERED, [len(ids), _array(ids, "int8")]
    with bulk.using_indexes(), connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        bulk.execute(_PLAN, [reads_ahead, not reads_ahead])
        yield from map(Chunk._make, cursor.stream(statement, params, binary=True))
        # For a caller that is in a transaction.
        bulk.execute("SET LOCAL enable_indexscan TO DEFAULT; SET LOCAL enable_bitmapscan TO DEFAULT")


def ids_and_sizes(directories: list[bytes]) -> tuple[Ids, Ids]:
    """The ids and sizes of the records in these chunks."""
    return np.divmod(_numbers(b"".join(directories)), 1 << _SIZE_BITS)


def sizes(record_ids: list[int]) -> dict[int, int]:
    return _column("length(marc)", record_ids)


def contents(record_ids: list[int]) -> dict[int, bytes]:
    """The stored bytes, even of a record whose creation has been undone."""
    return _column("marc", record_ids)


def _column(expression: str, record_ids: list[int]) -> dict[int, Any]:
    statement = f"SELECT id, {expression} FROM catalog_record WHERE id = ANY({sql.NUMBERS})"
    return dict(bulk.fetch(statement, [sql.numbers(record_ids)], indexed=True))


class _Joined(Aggregate):
    template = "string_agg(int8send(%(expressions)s), '')"
    output_field = BinaryField()
    empty_result_set_value = None


def ids_of(rows: QuerySet[Any], column: str = "id") -> Ids:
    """In ascending order."""
    return np.sort(_numbers(rows.aggregate(ids=_Joined(column))["ids"] or b""))


def find_uuids(
    uuids: NDArray[np.bytes_], column: Literal["uuid", "source_uuid"], record_types: list[str], *, include_deleted: bool
) -> Ids:
    """For each UUID, of 16 bytes: its record's id, negated if that record is not wanted, or else 0."""
    params = [record_types, include_deleted, _array(uuids, "uuid")]
    [(found,)] = bulk.fetch(_FIND_UUIDS.format(column), params, indexed=True)
    return _numbers(found)


def has_long_key(like: str, pattern: str, longer_than: int) -> bool:
    """Whether any match key fits both a LIKE and a regular expression. Most fail sooner, on their length."""
    statement = "SELECT 1 FROM catalog_matchkey WHERE key LIKE %s AND length(key) > %s AND key ~* %s LIMIT 1"
    return bool(bulk.execute(statement, [like, longer_than, pattern]))


def _numbers(joined: bytes) -> Ids:
    """The value of a `string_agg(int8send(...), '')`."""
    return np.frombuffer(joined, ">i8").astype(np.int64)


def _array(items: NDArray[Any], type_name: str) -> object:
    """A parameter for a placeholder such as `%b::int8[]`."""
    item_type = psycopg.adapters.types[type_name]
    connection.ensure_connection()
    connection.connection.adapters.register_dumper(_Encoded, _AsItIs)
    # Dimensions, flags, item type, length and first index.
    return _Encoded(struct.pack("!5i", 1, 0, item_type.oid, len(items), 1) + packed_array(items))


@dataclass
class _Encoded:
    data: bytes


class _AsItIs(Dumper):
    format = psycopg.pq.Format.BINARY

    def dump(self, value: _Encoded) -> bytes:
        return value.data
