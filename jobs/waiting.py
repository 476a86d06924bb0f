import logging
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, connection
from django.dispatch import Signal

from common import bulk
from jobs.lifecycle import ENDED_CHANNEL
from jobs.models import Job

logger = logging.getLogger(__name__)

# NOTIFY announces the end, so polling only shows progress.
POLL_SECONDS = 0.5

# Sent each second. A command that runs without `serve` answers by restarting any private server that has died.
still_waiting = Signal()


def wait(job: Job, watch: Callable[[Job], object] = id) -> Job:
    """Wait until the job has ended or needs a decision, showing it to `watch` at each look."""
    signalled, reachable = time.monotonic(), True
    while True:
        try:
            bulk.execute(f"LISTEN {ENDED_CHANNEL}")  # Each time, since the connection may be a new one.
            job.refresh_from_db()
            if not job.is_active:
                bulk.execute(f"UNLISTEN {ENDED_CHANNEL}")
                return job
            reachable = True
            watch(job)
            connection.ensure_connection()
            with connection.wrap_database_errors:
                list(connection.connection.notifies(timeout=POLL_SECONDS, stop_after=1))
        except (InterfaceError, OperationalError):
            if reachable:
                logger.warning("The database cannot be reached. %s will go on when it can.", job)
            reachable = False
            connection.close()
            time.sleep(POLL_SECONDS)
        if time.monotonic() - signalled > 1:
            still_waiting.send(Job)
            signalled = time.monotonic()
