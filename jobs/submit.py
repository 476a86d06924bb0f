"""What people do to jobs: start them, run them again, answer them and cancel them."""

from django.conf import settings
from django.db import transaction

from accounts.models import User
from common.errors import InputError
from common.text import storable
from jobs import dispatch, kinds, lifecycle
from jobs.kinds import JobKind, Params
from jobs.models import UNFINISHED, Job, Part, Schedule, Status


@transaction.atomic
def submit(
    kind: type[JobKind] | str,
    params: Params,
    user: User | None,
    *,
    schedule: Schedule | None = None,
    by_scheduler: bool = False,
) -> Job:
    name = kind if isinstance(kind, str) else kind.name
    handler = kinds.get(name)
    limit = settings.MAX_JOBS_PER_USER
    if user and not by_scheduler and user.jobs.filter(status__in=UNFINISHED).count() >= limit:
        raise InputError(f"You have {limit} unfinished jobs, which is the limit. Wait for one to end, or cancel one.")
    job = Job.objects.create(
        kind=name,
        params=params,
        description=storable(handler.describe(params)),
        is_large=handler.is_large(params),
        exclusive_key=handler.exclusive_key(params),
        created_by=user,
        schedule=schedule,
        by_scheduler=by_scheduler,
    )
    Part.objects.create(job=job)
    dispatch.send_after_commit()
    return job


def run_again(job: Job, user: User | None) -> Job:
    if not job.is_finished:
        raise InputError(f"{job} has not ended yet.")
    return submit(job.kind, job.type.params_again(job), user, schedule=job.schedule)


@transaction.atomic
def decide(job: Job, decision: str) -> None:
    """Resume a job that raised NeedsDecision. It finds the answer in run.job.decision."""
    job = lifecycle.lock(job.pk)
    if job.status != Status.WAITING or job.ending:
        raise InputError(f"{job} is not waiting for a decision.")
    job.status, job.question, job.decision = Status.IN_PROGRESS, "", decision
    job.save(update_fields=["status", "question", "decision"])
    lifecycle.settle(job)


@transaction.atomic
def cancel(job: Job) -> None:
    job = lifecycle.lock(job.pk)
    if job.ending == Status.CANCELLED:
        return
    if not job.can_cancel:
        raise InputError(f"It is too late to cancel job {job.pk}.")
    lifecycle.stop(job, Status.CANCELLED)
    if job.status == Status.SCHEDULED:
        job.status = Status.CANCELLED
        job.type.clean_up(job)
        lifecycle.end(job)
