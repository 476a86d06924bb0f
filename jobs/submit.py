"""What people do to jobs: start them, run them again, answer them and cancel them."""

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now

from accounts import audit
from accounts.models import User
from common.errors import InputError
from common.text import storable
from jobs import dispatch, kinds, lifecycle
from jobs.kinds import JobKind
from jobs.models import UNFINISHED, Job, Part, Schedule, Status
from jobs.run import P

# The decision of a job that was cancelled while it waited for one.
DISCARDED = "discarded"


@transaction.atomic
def submit(
    kind: type[JobKind[P]] | str,
    params: P,
    user: User | None,
    *,
    schedule: Schedule | None = None,
    by_scheduler: bool = False,
) -> Job:
    name = kind if isinstance(kind, str) else kind.name
    handler = kinds.get(name)
    handler.check(params)
    limit = settings.MAX_JOBS_PER_USER
    if user and not by_scheduler and user.jobs.filter(status__in=UNFINISHED).count() >= limit:
        raise InputError(f"You have {limit} unfinished jobs, which is the limit. Wait for one to end, or cancel one.")
    job = Job.objects.create(
        kind=name,
        params=params,
        description=storable(handler.describe(params)),
        is_large=handler.is_large(params),
        exclusive_key=handler.exclusive_key(params),
        write_queue=handler.write_queue,
        created_by=user,
        schedule=schedule,
        by_scheduler=by_scheduler,
    )
    Part.objects.create(job=job)
    dispatch.send_after_commit()
    return job


@transaction.atomic
def run_again(job: Job, user: User | None, *, only_resume: bool = False) -> Job:
    """A new job like this one, or this one itself if it can go on from where it stopped."""
    job = lifecycle.lock(job.pk)
    if not job.is_finished:
        raise InputError(f"{job} has not ended yet.")
    if not can_resume(job):
        if only_resume:
            raise InputError(f"{job} has been resumed or undone meanwhile, so nothing was started.")
        return submit(job.kind, kinds.of(job).params_again(job), user, schedule=job.schedule)
    # An approval was for the data as it was then.
    afresh = {"ending": "", "error": "", "decision": "", "ended_at": None, "files_expired_at": None, "queued_at": Now()}
    Job.objects.filter(pk=job.pk).update(
        status=Status.SCHEDULED, write_queue=job.type.write_queue, cancel_requested=False, **afresh
    )
    job.parts.filter(number=0).update(state=Part.State.PENDING, due_at=Now(), lapses=0)
    job.dismissed_by.clear()  # Or a second failure would be hidden too.
    audit.record(user, f"Resumed {job.type.label}", f"{job}: {job.description}")
    dispatch.send_after_commit()
    job.refresh_from_db()
    return job


def can_resume(job: Job) -> bool:
    return job.is_finished and not (job.is_completed or job.expired_at) and kinds.of(job).can_resume(job)


@transaction.atomic
def decide(job: Job, decision: str) -> None:
    """Resume a job that raised NeedsDecision. It finds the answer in run.job.decision."""
    job = lifecycle.lock(job.pk)
    if job.status != Status.WAITING or job.ending:
        raise InputError(f"{job} is not waiting for a decision.")
    # Others in its write queue have gone ahead, so it waits for the one that is running.
    job.status = Status.SCHEDULED if job.write_queue else Status.IN_PROGRESS
    job.question, job.decision = "", decision
    job.save(update_fields=["status", "question", "decision"])
    lifecycle.settle(job)


@transaction.atomic
def cancel(job: Job) -> None:
    job = lifecycle.lock(job.pk)
    if job.ending == Status.CANCELLED:
        return
    if not job.can_cancel:
        raise InputError(f"It is too late to cancel job {job.pk}.")
    job.cancel_requested = True
    job.decision = DISCARDED if job.status == Status.WAITING else job.decision
    job.save(update_fields=["cancel_requested", "decision"])
    lifecycle.stop(job, Status.CANCELLED)
    if job.status == Status.SCHEDULED:
        job.status = Status.CANCELLED
        kinds.of(job).clean_up(job)
        lifecycle.end(job)
