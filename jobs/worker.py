"""An RQ worker that requeues its part when the work-horse (the forked child) dies."""

import gc
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType
from typing import Any
from uuid import uuid4

import psutil
import rq
from django.core.files.storage import storages
from django.db import Error, connections
from redis import RedisError
from rq.exceptions import InvalidJobOperation
from rq.executions import Execution
from rq.job import Job as Delivery
from rq.serializers import JSONSerializer

from common import stopping
from jobs import dispatch, lifecycle, runner  # noqa: F401 (the runner is loaded once, not in every work-horse)
from jobs.models import Part

logger = logging.getLogger(__name__)


def _end_if_out_of_memory(failure: Any) -> None:
    """Exit on a MemoryError in any thread. Whoever waits for that thread, even in Thread.start(), would hang."""
    if issubclass(failure.exc_type, MemoryError):
        os._exit(1)
    logger.error("A job's thread or finaliser failed", exc_info=failure.exc_value)


class Worker(rq.Worker):
    delivery = ""

    def subscribe(self) -> None:
        with stopping.put_off():
            super().subscribe()  # type: ignore[no-untyped-call]

    def execute_job(self, job: Delivery, queue: rq.Queue) -> None:
        self.delivery = job.id
        super().execute_job(job, queue)

    def main_work_horse(self, job: Delivery, queue: rq.Queue) -> Any:
        if queue.name == dispatch.LARGE:
            os.nice(10)  # Pages and small jobs come first.
        # Jobs make millions of short-lived objects with no cycles, which the collector would scan again and again.
        gc.set_threshold(250_000)
        threading.excepthook = sys.unraisablehook = _end_if_out_of_memory
        return super().main_work_horse(job, queue)

    def wait_for_horse(self) -> Any:
        pid, status, usage = super().wait_for_horse()
        if pid and status:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(pid, signal.SIGKILL)  # Any processes that it started.
            self.hand_back(crashed=True)
        return pid, status, usage

    def maintain_heartbeats(self, job: Delivery, execution: Execution) -> None:
        # The lease is in PostgreSQL, so losing Redis is no reason to drop the work.
        with suppress(RedisError):
            super().maintain_heartbeats(job, execution)

    def handle_job_success(self, *args: Any, **options: Any) -> None:
        with suppress(InvalidJobOperation):  # Redis was emptied meanwhile, and has nothing to tidy.
            super().handle_job_success(*args, **options)

    def request_stop(self, signum: int, frame: FrameType | None) -> None:
        """Stop at once rather than wait for a long job, which will resume from its checkpoint."""
        for again in (signal.SIGINT, signal.SIGTERM):
            signal.signal(again, signal.SIG_IGN)
        for horse in psutil.Process().children():  # `horse_pid` is not yet set just after the fork.
            for kill in (os.killpg, os.kill):
                with suppress(ProcessLookupError, PermissionError):
                    kill(horse.pid, signal.SIGKILL)
            with suppress(ChildProcessError):
                os.waitpid(horse.pid, 0)
            self.hand_back(crashed=False)
        os._exit(0)

    def hand_back(self, *, crashed: bool) -> None:
        try:
            lifecycle.take_back(Part.objects.filter(delivery=self.delivery), crashed=crashed)
        except Error as error:
            logger.warning("The lost job must wait for its lease to lapse: %s", error)
        finally:
            connections.close_all()  # Or every later work-horse would share this connection.


def work(*, small_only: bool = False) -> None:
    names = [dispatch.SMALL] if small_only else [dispatch.SMALL, dispatch.LARGE]
    queues = [dispatch.queue(name) for name in names]
    storages["default"]  # Loaded once, and not in every work-horse.
    connections.close_all()
    name = dispatch.worker_prefix() + uuid4().hex
    Worker(queues, name, connection=queues[0].connection, serializer=JSONSerializer).work(logging_level="WARNING")
