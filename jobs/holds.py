"""A job that would withdraw much waits for a decision. Every kind of load is held in this one way.

with run.step() as step:
    if not (held := holds.must_wait(run.job, withdrawn, before)):
        ...  # publish
if held:
    raise holds.Held("load", withdrawn, before, "titles")

Approval calls the job again from the top. Discarding cancels it.
"""

from argparse import ArgumentParser
from enum import StrEnum

from django.db import transaction

from accounts import audit
from accounts.models import User
from common.errors import InputError
from jobs import lifecycle
from jobs import submit as jobs
from jobs.kinds import JobKind
from jobs.models import Job, Status
from jobs.run import NeedsDecision, P

APPROVED = "approved"
# A job is held if it would withdraw more than this share, and more than this many.
MOST_PERCENT = 20
MOST_ITEMS = 10


class Decision(StrEnum):
    APPROVE = "approve"
    DISCARD = "discard"


class Held(NeedsDecision):
    def __init__(self, noun: str, withdrawn: int, before: int, items: str) -> None:
        super().__init__(
            f"This {noun} would withdraw {withdrawn:,} of {before:,} {items} ({withdrawn / before:.0%}). "
            "Nothing changes until it is approved."
        )


def is_much(withdrawn: int, before: int, percent: float = MOST_PERCENT) -> bool:
    return withdrawn > MOST_ITEMS and withdrawn * 100 > before * percent


def must_wait(job: Job, withdrawn: int, before: int, percent: float = MOST_PERCENT) -> bool:
    return is_much(withdrawn, before, percent) and job.decision != APPROVED


@transaction.atomic
def submit(kind: type[JobKind[P]], params: P, user: User | None, *, approved: bool) -> Job:
    """An approval in advance is not a parameter, so that Run again does not inherit it."""
    job = jobs.submit(kind, params, user)
    if approved:
        job.decision = APPROVED
        job.save(update_fields=["decision"])
        _audit(job, Decision.APPROVE, user)
    return job


@transaction.atomic
def decide(job: Job, decision: Decision, user: User | None) -> None:
    if lifecycle.lock(job.pk).status != Status.WAITING:
        raise InputError(f"{job} is not waiting for a decision.")
    if decision == Decision.APPROVE:
        jobs.decide(job, APPROVED)
    else:
        jobs.cancel(job)
    _audit(job, decision, user)


def _audit(job: Job, decision: Decision, user: User | None) -> None:
    verb = "Approved" if decision == Decision.APPROVE else "Discarded"
    audit.record(user, f"{verb} {job.type.label}", f"{job}: {job.description}")


def add_approve_option(parser: ArgumentParser) -> None:
    parser.add_argument("--approve", action="store_true", help="Do not wait for a decision, however much is withdrawn.")


def refuse_to_queue(job: Job) -> None:
    """For a command, which would wait unseen behind a held job. Call it in the transaction that submits `job`."""
    held = Job.objects.filter(status=Status.WAITING, exclusive_key=job.exclusive_key).exclude(exclusive_key="").first()
    if held:
        raise InputError(
            f"{held} is waiting for a decision. Answer it first, on its page or with "
            f"“decide {held.pk} approve” or “decide {held.pk} discard”."
        )
