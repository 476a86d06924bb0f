"""A worker's hold on a part, renewed from a thread so that a long query does not lose it."""

import logging
import threading
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import Expression, QuerySet, Subquery, Sum
from django.db.models.functions import Now

from jobs.models import Job, Part, Status

logger = logging.getLogger(__name__)

BEAT_SECONDS = 0.5


def expiry() -> Expression:
    return Now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def held(part: Part) -> QuerySet[Part]:
    """The part's row, for as long as this attempt holds it."""
    return Part.objects.filter(pk=part.pk, attempt=part.attempt, state=Part.State.RUNNING)


class Heartbeat(threading.Thread):
    """Has its own connection, so the progress that it writes shows while the work is still uncommitted."""

    def __init__(self, part: Part) -> None:
        super().__init__(daemon=True)
        self.part = part
        self.progress: dict[str, Any] = {}
        self.lost = False
        self.job_is_ending = bool(part.job.ending)
        self.finished = threading.Event()

    def run(self) -> None:
        while not self.finished.wait(BEAT_SECONDS):
            try:
                self.beat()
            except Error as error:
                logger.warning("%s could not renew its lease: %s", self.part, error)
                connection.close()
        connection.close()

    def beat(self) -> None:
        if not held(self.part).update(due_at=expiry(), progress_done=self.part.progress_done):
            self.lost = True
            return
        self.publish_progress()
        self.job_is_ending = Job.objects.filter(pk=self.part.job_id).exclude(ending="").exists()

    def publish_progress(self) -> None:
        parts = Part.objects.filter(job_id=self.part.job_id).values("job_id")
        done = Subquery(parts.annotate(done=Sum("progress_done")).values("done"))
        Job.objects.filter(pk=self.part.job_id, status=Status.IN_PROGRESS).update(progress_done=done, **self.progress)
