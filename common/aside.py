"""Database work that a job can do without, or do later itself, done meanwhile on another core."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from django.db import OperationalError, connection, connections

from common.bulk import execute

T = TypeVar("T")

# A migration or a REINDEX may be queued behind the job, and the work behind that. PostgreSQL would see no deadlock.
LONGEST_WAIT_FOR_A_LOCK = "1s"


class SecondConnection:
    """Runs tasks in turn. They see only what is committed."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    def submit(self, task: Callable[[], T]) -> Future[T | None]:
        """The result is None if PostgreSQL refused the connection, or the task was kept waiting."""
        return self._thread.submit(_attempt, task)

    def close(self, *, wait: bool = True) -> None:
        self._thread.submit(connections.close_all)
        self._thread.shutdown(wait)


def _attempt(task: Callable[[], T]) -> T | None:
    try:
        execute("SET lock_timeout = %s", [LONGEST_WAIT_FOR_A_LOCK])
        return task()
    except OperationalError:
        connection.close()
        return None
