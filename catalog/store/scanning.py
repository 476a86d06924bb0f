"""Reading for the query engine: large sets of ids, the values in a key index, and records that may hold some text."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import psycopg
from django.db import connection

from catalog import sql
from catalog.store.reading import Ids
from common import bulk

# After a key's beginning, it sorts after every key that begins so.
LAST_CHARACTER = "\U0010ffff"
MATCH_KEYS = "(SELECT key, record_id FROM catalog_matchkey)"
# OFFSET 0 is an optimisation fence, so that each record is lowered once however many patterns there are.
_SIFTED = """
    SELECT id, marc FROM (
        SELECT id, marc, lower(convert_from(marc, 'UTF8') COLLATE "C") AS text FROM catalog_record WHERE {} OFFSET 0
    ) AS record WHERE {}
"""


def id_blocks(select: str, params: Sequence[Any]) -> Iterator[Ids]:
    """The ids that a query of one column gives, in no order and a bounded number at a time."""
    statement = f"SELECT string_agg(int8send(id), '') FROM ({select}) AS found (id) GROUP BY id >> 16"
    for (joined,) in _streamed(statement, params):
        yield np.frombuffer(joined, ">i8")


def sifted(ids: Ids, condition: str, params: Sequence[Any]) -> Iterator[tuple[int, bytes]]:
    """The id and bytes of those of these records that meet a condition on `text`, their bytes in ASCII lower case.

    The ids ascend. Where they lie close together their whole range is read, so others may come with them.
    The connection can do nothing else meanwhile.
    """
    first, last = ids.item(0), ids.item(-1)
    which: list[Any] = [first, last] if last - first < 1.25 * len(ids) else [sql.numbers(ids.tolist())]
    among = "id BETWEEN %s AND %s" if len(which) == 2 else f"id = ANY({sql.NUMBERS})"
    with bulk.using_indexes():
        yield from _streamed(_SIFTED.format(among, condition), [*which, *params])


def _streamed(statement: str, params: Sequence[Any]) -> Iterator[Any]:
    connection.ensure_connection()
    with connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        yield from cursor.stream(statement, params, binary=True)
