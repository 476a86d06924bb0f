"""One writer at a time."""

from django.db import OperationalError, connection, transaction
from psycopg.errors import LockNotAvailable

from common.bulk import execute
from common.errors import InputError

# Every kind of job that writes records names this queue, so that they apply in the order submitted.
WRITE_QUEUE = "catalogue"
# A job frees the lock after each batch, but a dry run keeps it to its end.
PAGE_WAITS_SECONDS = 10
BUSY = "A large job is using the catalogue, so nothing was changed. Try again when it has ended."
_LOCK = int.from_bytes(b"catalog")


def lock_catalog() -> None:
    """Keep other writers out until this transaction ends. Take it before matching, too."""
    if not connection.in_atomic_block:
        raise RuntimeError("The catalogue can only be locked inside a transaction.")
    execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])


def lock_for_page() -> None:
    """The same for someone who is waiting for an answer."""
    try:
        with transaction.atomic():
            execute("SET LOCAL lock_timeout = %s", [f"{PAGE_WAITS_SECONDS}s"])
            lock_catalog()
            execute("SET LOCAL lock_timeout TO DEFAULT")
    except OperationalError as error:
        if not isinstance(error.__cause__, LockNotAvailable):
            raise
        raise InputError(BUSY) from None
