"""Moving rows in sets."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from itertools import accumulate, islice
from typing import Any, TypeVar

import psycopg
from django.db import connection, transaction
from psycopg.adapt import PyFormat

T = TypeVar("T")

_is_using_indexes = ContextVar("is_using_indexes", default=False)


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def until_full(items: list[T], sizes: Iterable[int], limit: int) -> list[T]:
    """The first items, up to the one whose size passes the limit."""
    return items[: bisect(list(accumulate(sizes)), limit) + 1]


@contextmanager
def copying(statement: str, params: Any = None) -> Iterator[psycopg.Copy]:
    """A COPY in either direction, whose failures are Django's errors."""
    with connection.cursor() as cursor, connection.wrap_database_errors:
        # `set_types` takes the dumper that was registered last, which for bytea is a slow one in Python.
        cursor.adapters.register_dumper(bytes, cursor.adapters.get_dumper(bytes, PyFormat.BINARY))
        with cursor.copy(cursor.mogrify(statement, params)) as copy:
            yield copy


def copy_rows(table: str, columns: dict[str, str], rows: Iterable[Sequence[Any]]) -> None:
    """Binary COPY into a table. `columns` gives each column's PostgreSQL type: {"id": "int8", "title": "text"}."""
    with copying(f"COPY {table} ({', '.join(columns)}) FROM STDIN (FORMAT BINARY)") as copy:
        copy.set_types(list(columns.values()))
        for row in rows:
            copy.write_row(row)


def copy_text(table: str, columns: str, lines: str) -> None:
    """Copy rows in PostgreSQL's text format."""
    with copying(f"COPY {table} ({columns}) FROM STDIN") as copy:
        copy.write(lines)


def execute(sql: str, params: Any = None) -> int:
    """Run a statement and return the number of rows that it touched."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return int(cursor.rowcount)


def advisory_lock(name: str) -> None:
    """Wait for the lock of this name, and hold it until the transaction ends."""
    execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


@contextmanager
def using_indexes() -> Iterator[None]:
    """Statements in this block use an index if they can.

    During a large load the statistics lag far behind, and the planner would scan whole tables. In a large table it
    would also start parallel workers for a few thousand look-ups, which takes longer than they do.
    """
    if _is_using_indexes.get():
        yield
        return
    with transaction.atomic(savepoint=False):
        execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0")
        outside = _is_using_indexes.set(True)
        try:
            yield
        finally:
            _is_using_indexes.reset(outside)
        execute("SET LOCAL enable_seqscan TO DEFAULT; SET LOCAL max_parallel_workers_per_gather TO DEFAULT")


def fetch(sql: str, params: Any = None, *, indexed: bool = False) -> list[tuple[Any, ...]]:
    """Run a query in the binary protocol, which is much the faster for arrays and bytes.

    Parameters are bound by the server, so cast them: `id = ANY(%b::int8[])`. `indexed` runs it `using_indexes`.
    """
    connection.ensure_connection()
    planning = using_indexes() if indexed else nullcontext()
    with planning, connection.wrap_database_errors, psycopg.Cursor(connection.connection) as cursor:
        return cursor.execute(sql, params, binary=True).fetchall()
