"""Moves between a job's states. Each is made with the job's row locked, always before any of its parts."""

import logging

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.dispatch import Signal
from django.utils import timezone

from common import bulk
from common.text import storable
from jobs import dispatch, lease
from jobs.models import Job, Part, Status

logger = logging.getLogger(__name__)

# Poison-message limit: a part whose worker dies this often without saving progress fails its job.
MOST_LAPSES = 5
# Notified whenever a job ends, so that waiters need not poll often.
ENDED_CHANNEL = "kbapp_job_ended"
# Sent with `job`, in the transaction that records its completion, so that what follows from it is never lost.
completed = Signal()


def lock(job_id: int) -> Job:
    # Recovery needs this lock too, so a holder that froze or lost its network must not keep it.
    patience = f"{settings.JOB_LEASE_SECONDS}s"
    bulk.execute("SELECT set_config('idle_in_transaction_session_timeout', %s, true)", [patience])
    return Job.objects.select_for_update(no_key=True).get(pk=job_id)


def claim(part_id: int, delivery: str) -> Part | None:
    """Take the part's lease, or return None if another worker has it or it is not its turn."""
    job_id = Part.objects.filter(pk=part_id).values_list("job_id", flat=True).first()
    if job_id is None:
        return None
    try:
        with transaction.atomic():
            job = lock(job_id)
            taken = dispatch.due().filter(pk=part_id)
            if not taken.update(
                state=Part.State.RUNNING, attempt=F("attempt") + 1, delivery=delivery, due_at=lease.expiry()
            ):
                return None
            if job.status == Status.SCHEDULED:
                job.status, job.started_at = Status.IN_PROGRESS, job.started_at or timezone.now()
                job.save(update_fields=["status", "started_at"])
            part = Part.objects.get(pk=part_id)
    except IntegrityError:  # Another job with its exclusive key or write queue started at the same moment.
        return None
    part.job = job
    return part


def stop(job: Job, ending: Status, error: str = "") -> None:
    """Have the job end as failed or cancelled, once its running parts have noticed."""
    if not job.ending:
        job.ending, job.error = ending, storable(error)
        if job.status == Status.WAITING:
            job.status = Status.IN_PROGRESS
        job.save(update_fields=["ending", "error", "status"])
    settle(job)


def settle(job: Job) -> None:
    """Make the main part due once all other parts are done, and park it until then."""
    others = job.parts.exclude(number=0)
    asleep = [Part.State.PARKED]
    if job.ending:
        others.filter(state=Part.State.PENDING).update(state=Part.State.DONE)
        asleep.append(Part.State.PENDING)
    main = job.parts.filter(number=0, state__in=asleep)
    if others.exclude(state=Part.State.DONE).exists():
        main.update(state=Part.State.PARKED)
    elif job.status != Status.WAITING:
        main.update(state=Part.State.PENDING, due_at=Now())
    dispatch.send_after_commit()


def end(job: Job) -> None:
    """Record the final status that the caller has put on the job."""
    job.ended_at, job.stage, job.question = timezone.now(), "", ""
    job.save(update_fields=["status", "ended_at", "stage", "question"])
    job.parts.update(state=Part.State.DONE)
    if job.is_completed:  # A stopped job may be resumed.
        job.parts.update(checkpoint={})
        completed.send(Job, job=job)
    bulk.execute(f"NOTIFY {ENDED_CHANNEL}")
    dispatch.send_after_commit()


def lapsed() -> QuerySet[Part]:
    return Part.objects.filter(state=Part.State.RUNNING, due_at__lt=Now())


def take_back(parts: QuerySet[Part], *, crashed: bool = True) -> None:
    """Return running parts to the queue, since their workers are gone."""
    for part in parts.filter(state=Part.State.RUNNING):
        # A frozen worker's open transaction would block the next attempt for ever.
        bulk.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE application_name = %s AND datname = current_database() AND pid <> pg_backend_pid()",
            [part.attempt_name],
        )
        with transaction.atomic():
            job = lock(part.job_id)
            lapses = part.lapses + crashed
            if not lease.held(part).update(state=Part.State.PENDING, due_at=Now(), lapses=lapses):
                continue
            logger.info("%s lost its worker and will be taken up again", part)
            if lapses >= MOST_LAPSES:
                stop(
                    job,
                    Status.FAILED,
                    f"The worker died {lapses} times at the same point. The server may be short of memory.",
                )
            else:
                settle(job)
