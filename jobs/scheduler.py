"""Recovers lapsed jobs, refills the queues, fires schedules and purges old files.

Any number of schedulers may run at once.
"""

import logging
import threading
import time
from collections.abc import Callable
from datetime import datetime

from django.db import Error, connection, transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from common.errors import InputError
from jobs import cron, dispatch, lifecycle, notices, storage
from jobs.models import UNFINISHED, Job, Schedule, Status
from jobs.purging import purge
from jobs.submit import submit

logger = logging.getLogger(__name__)

# What higher apps add from their apps.py, each with the seconds between its runs.
CHORES: dict[Callable[[], None], float] = {}


def run() -> None:
    # In threads of their own, so that a slow bucket or mail server never delays recovery.
    for task, seconds in ((fire_schedules, 5), (follow_time_zone, 600), (purge, 600), *CHORES.items()):
        threading.Thread(target=repeat, args=(task, seconds), daemon=True).start()
    keep_recovering()


def keep_recovering() -> None:
    repeat(recover, 0.5)


def repeat(task: Callable[[], None], seconds: float) -> None:
    while True:
        try:
            task()
        except (Error, storage.StorageError) as error:
            logger.warning("Could not %s: %s", task.__name__.replace("_", " "), error)
            connection.close()
        except Exception:
            logger.exception("Could not %s", task.__name__.replace("_", " "))
        time.sleep(seconds)


def recover() -> None:
    lifecycle.take_back(lifecycle.lapsed())
    dispatch.send_due()


def due_by(moment: datetime) -> QuerySet[Schedule]:
    """Leaves out a schedule whose last run has not ended."""
    busy = Job.objects.filter(schedule=OuterRef("pk"), status__in=UNFINISHED)
    return Schedule.objects.filter(~Exists(busy), next_run_at__lte=moment)


def fire_schedules(now: datetime | None = None) -> None:
    """Start each schedule that is due, once however many runs it missed."""
    now = now or timezone.now()
    while True:
        with transaction.atomic():
            schedule = due_by(now).select_for_update(skip_locked=True, no_key=True).first()
            if schedule is None:
                return
            Schedule.objects.filter(pk=schedule.pk).update(next_run_at=cron.next_run(schedule.cron, now))
            job = _start(schedule)
        notices.mail_if_failed(job)


def follow_time_zone() -> None:
    """Work out each coming run again, in case the time zone or its rules have changed. A missed run stays due."""
    now = timezone.now()
    coming = Schedule.objects.filter(next_run_at__gt=now).annotate(last_run_at=Max("jobs__created_at", default=now))
    for pk, expression, planned, last_run_at in coming.values_list("pk", "cron", "next_run_at", "last_run_at"):
        # A run may have started since `now`, or on a host whose clock is ahead, and must not come round again.
        moment = cron.next_run(expression, max(now, last_run_at))
        if moment != planned:
            Schedule.objects.filter(pk=pk, cron=expression, next_run_at=planned).update(next_run_at=moment)


def _start(schedule: Schedule) -> Job:
    try:
        return submit(schedule.kind, schedule.params, schedule.owner, schedule=schedule, by_scheduler=True)
    except Exception as error:
        logger.exception("“%s” could not be started", schedule)
        return Job.objects.create(
            kind=schedule.kind,
            params=schedule.params,
            description=schedule.name,
            created_by=schedule.owner,
            schedule=schedule,
            by_scheduler=True,
            status=Status.FAILED,
            error=str(error)
            if isinstance(error, InputError)
            else "It could not be started. Something that it names may be gone.",
            ended_at=timezone.now(),
        )
