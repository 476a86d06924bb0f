import logging
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, connection
from django.dispatch import Signal

from jobs.models import Job

logger = logging.getLogger(__name__)

# Sent each second. A command that runs without `serve` answers by restarting any private server that has died.
still_waiting = Signal()


def wait(job: Job, watch: Callable[[Job], object] = id) -> Job:
    """Wait until the job has ended or needs a decision, showing it to `watch` at each look."""
    pause, signalled, reachable = 0.01, time.monotonic(), True
    while True:
        try:
            job.refresh_from_db()
            if not job.is_active:
                return job
            reachable = True
            watch(job)
        except (InterfaceError, OperationalError):
            if reachable:
                logger.warning("The database cannot be reached. %s will go on when it can.", job)
            reachable = False
            connection.close()
        time.sleep(pause)
        pause = min(pause * 1.2, 0.2)
        if time.monotonic() - signalled > 1:
            still_waiting.send(Job)
            signalled = time.monotonic()
