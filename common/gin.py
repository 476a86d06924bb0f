"""A GIN index keeps new entries in a pending list, which every search reads through until it is merged."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from django.db import OperationalError, connection

from common.bulk import execute

MERGE_EVERY = 20_000  # rows
# A migration or a REINDEX may be queued behind the job, and the merge behind that. PostgreSQL would see no deadlock.
LOCK_TIMEOUT = "1s"


def merge(*indexes: str) -> None:
    for index in indexes:
        execute("SELECT gin_clean_pending_list(%s::regclass)", [index])


class Merger:
    """Merges on a second connection while a load writes, and merges the rest when the block ends.

    Left to itself, PostgreSQL would hold up the load for each merge. Index entries carry no transaction visibility, so
    another session can merge them before they are committed.
    """

    def __init__(self, *indexes: str) -> None:
        self._indexes = indexes
        self._thread = ThreadPoolExecutor(1)
        self._merging: Future[None] | None = None
        self._rows = self._merged = 0

    def added(self, rows: int) -> None:
        self._rows += rows
        if self._rows - self._merged >= MERGE_EVERY and (not self._merging or self._merging.done()):
            self._merged = self._rows
            self._merging = self._thread.submit(self._merge_if_possible)

    def __enter__(self) -> "Merger":
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        self._thread.shutdown()
        if self._rows and not failure:
            merge(*self._indexes)

    def _merge_if_possible(self) -> None:
        with suppress(OperationalError):
            execute("SET lock_timeout = %s", [LOCK_TIMEOUT])
            merge(*self._indexes)
        connection.close()
