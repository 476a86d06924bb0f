"""A save that meets a running job's locks is refused after a few seconds.

The job may keep them for an hour, and a few waiting requests would hold every database connection of the web server.
"""

from collections.abc import Callable

from django.db import connection, transaction
from django.http import HttpRequest, HttpResponse
from psycopg.errors import DeadlockDetected, LockNotAvailable

from common.bulk import execute

SECONDS = 5
BUSY = "A running job is changing this, so nothing was saved. Try again when it has ended."


class TimedOut(HttpResponse):
    """A marker response. The error page cannot be rendered until the aborted transaction is rolled back."""

    status_code = 400


def is_cause_of(error: Exception) -> bool:
    return isinstance(error.__cause__, LockNotAvailable | DeadlockDetected)


def answer(request: HttpRequest, get_response: Callable[[HttpRequest], HttpResponse]) -> HttpResponse:
    if request.method in ("GET", "HEAD") or not request.user.is_authenticated:
        return get_response(request)
    # A transaction must not wait for a slow client's body. An upload from a script only submits a job.
    if request.content_type != "multipart/form-data":
        request.body  # noqa: B018 (reads it)
    elif not connection.in_atomic_block:
        return get_response(request)
    with transaction.atomic():
        execute("SELECT set_config('lock_timeout', %s, true)", [f"{SECONDS}s"])
        response = get_response(request)
        if isinstance(response, TimedOut) or response.status_code == 500:
            transaction.set_rollback(True)
    return response
