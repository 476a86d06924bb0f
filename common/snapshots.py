"""Several statements that see the database at one moment."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import TypeVar

from django.db import connection, transaction

from common.bulk import execute, fetch

T = TypeVar("T")

_REPEATABLE_READ = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"


@contextmanager
def one_snapshot() -> Iterator[None]:
    """A caller that is in a transaction keeps its own isolation level."""
    if connection.in_atomic_block:
        yield
        return
    with transaction.atomic():
        execute(_REPEATABLE_READ)
        yield


class Snapshot:
    """An exported PostgreSQL snapshot. Transactions can read from it, while others in between write and commit."""

    def __init__(self, name: str) -> None:
        self._name = name

    @contextmanager
    def entered(self) -> Iterator[None]:
        with transaction.atomic(durable=True):
            execute(f"{_REPEATABLE_READ}; SET TRANSACTION SNAPSHOT %s", [self._name])
            yield

    def each(self, lazy: Iterable[T]) -> Iterator[T]:
        """Each item is computed inside the snapshot, and yielded outside its transaction."""
        items = iter(lazy)
        while True:
            with self.entered():
                item = next(items, None)
            if item is None:
                return
            yield item


@contextmanager
def held_snapshot() -> Iterator[Snapshot]:
    """An idle second connection holds it, under our application_name, so that job recovery terminates both."""
    [(our_name,)] = fetch("SHOW application_name")
    with closing(connection.copy()) as holder, holder.cursor() as cursor:
        cursor.execute("SET application_name = %s; SET idle_in_transaction_session_timeout = 0", [our_name])
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute("SELECT pg_export_snapshot()")
        yield Snapshot(cursor.fetchone()[0])
