"""Running the catalogue's bulk statements with as little Python per row as possible."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import orjson
from django.db import transaction

from catalog.folding import SEPARATOR
from catalog.rows import COPY_HEADER, COPY_TRAILER
from common import bulk

# Splitting one string is several times faster than having psycopg quote each item of a list.
TEXTS = f"string_to_array(%s, chr({ord(SEPARATOR)}))"
NUMBERS = "string_to_array(%s, ',')::bigint[]"

ROWS_SENT_AT_ONCE = 200

_is_using_indexes = ContextVar("is_using_indexes", default=False)


def texts(values: Iterable[str]) -> str:
    """The parameter for `TEXTS`."""
    return SEPARATOR.join(values)


def numbers(values: Iterable[int]) -> str:
    """The parameter for `NUMBERS`."""
    return orjson.dumps([*values])[1:-1].decode()


@contextmanager
def using_indexes() -> Iterator[None]:
    """Statements in this block use an index if they can.

    During a large load the statistics lag far behind, and the planner would scan whole tables.
    """
    if _is_using_indexes.get():
        yield
        return
    with transaction.atomic(savepoint=False):
        bulk.execute("SET LOCAL enable_seqscan = off; SET LOCAL jit = off")
        outside = _is_using_indexes.set(True)
        try:
            yield
        finally:
            _is_using_indexes.reset(outside)
        bulk.execute("SET LOCAL enable_seqscan TO DEFAULT")


def fetch(statement: str, *params: object) -> list[tuple[Any, ...]]:
    with using_indexes():
        return bulk.fetch(statement, params)


def copy_rendered(table: str, columns: str, rendered: Iterable[bytes]) -> None:
    """Copy rows that `catalog.rows` makes. PostgreSQL stores the first while the later ones are being made."""
    with bulk.copying(f"COPY {table} ({columns}) FROM STDIN (FORMAT binary)") as copy:
        copy.write(COPY_HEADER)
        for some in bulk.batched(rendered, ROWS_SENT_AT_ONCE):
            copy.write(b"".join(some))
        copy.write(COPY_TRAILER)


def copy_text(table: str, columns: str, lines: str) -> None:
    """Copy rows in PostgreSQL's text format."""
    with bulk.copying(f"COPY {table} ({columns}) FROM STDIN") as copy:
        copy.write(lines)
