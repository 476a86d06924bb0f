"""Loading a source's arrivals, one at a time. A held or failed one keeps those after it waiting."""

import logging
from datetime import timedelta
from enum import StrEnum
from functools import partial
from typing import Any

from django.db import Error, transaction
from django.utils import timezone

from accounts import audit
from accounts.models import User
from common.errors import InputError
from holdings.kbart import order
from holdings.kbart.jobs import LoadKbart
from holdings.kbart.params import LoadParams
from imports.jobs import ImportMarc
from imports.loading import ImportParams
from imports.profiles import library
from imports.sources import mail, profiles
from imports.sources.models import BLOCKING, IDS_TO_DELETE, OPEN, Arrival, Source, State
from jobs import holds
from jobs import submit as jobs
from jobs.models import Job, Status, Upload

logger = logging.getLogger(__name__)

AWAITS_APPROVAL = "Its dry run is ready. Nothing changes until it is approved."
WOULD_WITHDRAW_MUCH = "Its dry run shows that it would withdraw much. Nothing changes until it is approved."
NOTHING_READ = "None of its records could be loaded."
CANCELLED = "Its load was cancelled."


class Decision(StrEnum):
    APPROVE = "approve"
    DISCARD = "discard"
    RETRY = "retry"


def source_of(source_id: int, *, locked: bool = False) -> Source:
    found = Source.objects.select_related("server", "schedule__owner").filter(pk=source_id)
    if source := (found.select_for_update(no_key=True, of=["self"]) if locked else found).first():
        return source
    raise InputError("The source has been deleted.")


def lock(source_id: int) -> Source:
    return source_of(source_id, locked=True)


def advance_sources() -> None:
    """For the scheduler: go on after a load has ended or been decided."""
    waiting = Arrival.objects.filter(state__in=OPEN)
    now = timezone.now()
    # A file may wait for longer than uploads are kept.
    Upload.objects.filter(pk__in=waiting.values("upload"), last_used_at__lt=now - timedelta(hours=1)).update(
        last_used_at=now
    )
    for source_id in waiting.values_list("source", flat=True).distinct():
        try:
            advance(source_id)
        except Error:
            raise
        except Exception:  # One source must not stop the others.
            logger.exception("Could not go on with source %s", source_id)


@transaction.atomic
def advance(source_id: int) -> Arrival | None:
    """Start the next load if its turn has come. Returns the arrival that is loading, held or failed, if any is."""
    source = lock(source_id)
    while arrival := source.arrivals.filter(state__in=OPEN).select_related("job").order_by("pk").first():
        before = arrival.state, arrival.job_id, arrival.problem
        if arrival.state == State.WAITING:
            _start(source, arrival, dry_run=source.approve_each)
        elif arrival.job:
            arrival.job = _latest_attempt(arrival.job)
            arrival.state, arrival.problem = _standing(arrival.job)
        if (arrival.state, arrival.job_id, arrival.problem) != before:
            arrival.save(update_fields=["state", "job", "problem"])
            # The runner itself mails about a job that fails.
            if arrival.state in BLOCKING and not (arrival.job and arrival.job.status == Status.FAILED):
                transaction.on_commit(partial(mail.tell_owner, arrival))
        if arrival.state in OPEN:
            return arrival
        if arrival.state == State.LOADED and arrival.job and source.kind == Source.Kind.TITLE_LIST:
            source.package_id = arrival.job.result["package"]
            source.save(update_fields=["package"])
    return None


def _latest_attempt(job: Job) -> Job:
    """Someone may have run the file again, or for real, from the job's own page."""
    if not job.is_finished or _standing(job)[0] == State.LOADED:
        return job
    later = Job.objects.filter(kind=job.kind, pk__gt=job.pk, params__upload=job.params["upload"])
    return later.exclude(params__contains={"dry_run": True}).order_by("pk").last() or job


def _standing(job: Job) -> tuple[State, str]:
    if job.status == Status.WAITING:
        return State.HELD, job.question
    if job.is_completed and job.params.get("dry_run"):
        return State.HELD, WOULD_WITHDRAW_MUCH if job.result.get("would_wait") else AWAITS_APPROVAL
    if job.is_completed:
        return (State.FAILED, NOTHING_READ) if 0 < job.total == job.counts.get("failed") else (State.LOADED, "")
    if job.status == Status.FAILED:
        return State.FAILED, job.error
    if job.decision == jobs.DISCARDED:  # The job may not have ended yet, but will change nothing.
        return State.DISCARDED, ""
    return (State.FAILED, CANCELLED) if job.status == Status.CANCELLED else (State.LOADING, "")


def _start(source: Source, arrival: Arrival, *, dry_run: bool) -> None:
    try:
        with transaction.atomic():
            arrival.job, arrival.state, arrival.problem = submit(source, arrival, dry_run=dry_run), State.LOADING, ""
    except InputError as error:
        arrival.job, arrival.state, arrival.problem = None, State.FAILED, str(error)


def submit(source: Source, arrival: Arrival, *, dry_run: bool, by: User | None = None) -> Job:
    """A load that nobody watches counts as scheduled: it is outside its owner's limit, and its failure is mailed."""
    if not (upload := arrival.upload):
        raise InputError("The fetched file has expired. Try again, and it is fetched anew.")
    how: dict[str, Any] = {"user": by or source.schedule.owner, "by_scheduler": not by}
    if source.kind == Source.Kind.TITLE_LIST:
        title_list = LoadParams(
            upload=upload.pk,
            file_name=upload.name,
            file_size=upload.size,
            provider=source.provider_name,
            package=source.package_name,
            package_id=source.package_id,
            date_order=source.date_order,  # type: ignore[typeddict-item]
            encoding=source.encoding,
            dry_run=dry_run,
        )
        return jobs.submit(LoadKbart, order.pinned(title_list), **how)
    return jobs.submit(ImportMarc, _import_params(source, arrival, upload, dry_run=dry_run), **how)


def _import_params(source: Source, arrival: Arrival, upload: Upload, *, dry_run: bool) -> ImportParams:
    name = source.profile_for(arrival.name)
    if is_list := arrival.is_harvested_deletes or name == IDS_TO_DELETE:
        profile = profiles.HARVESTED_DELETES if arrival.is_harvested_deletes else profiles.LISTED_DELETES
        upload = profiles.brief_records(upload, source.record_set, is_harvested=arrival.is_harvested_deletes)
    else:
        profile = library.job_spec(name)
        profile = profiles.for_harvest(profile) if source.kind == Source.Kind.OAI else profile
    params = ImportParams(
        upload=upload.pk,
        file=arrival.name,
        size=upload.size,
        encoding="",
        repair_double_encoding=False,
        dry_run=dry_run,
        profile=profile.model_dump(mode="json"),
    )
    if record_set := source.record_set or profile.record_set:
        is_whole = source.complete and not is_list and profile.action.on_match != "delete"
        params["record_set"], params["complete"] = record_set, is_whole
    else:
        params["supplied"] = _supplied(source)
    return params


def _supplied(source: Source) -> int:
    """How many records a source with no record set has brought, as far as its loads tell."""
    loads = [each.job for each in source.arrivals.filter(state=State.LOADED).select_related("job") if each.job]
    return max([sum(job.counts.get("created", 0) for job in loads), *(job.total for job in loads)])


def blocking(source: Source) -> Arrival | None:
    return source.arrivals.filter(state__in=BLOCKING).select_related("job").order_by("pk").first()


def decisions_for(arrival: Arrival) -> list[Decision]:
    if arrival.state == State.REFUSED:  # Without a stamp, the next fetch could not tell that it is the same file.
        return [Decision.DISCARD] if arrival.stamp else []
    return [Decision.APPROVE if arrival.state == State.HELD else Decision.RETRY, Decision.DISCARD]


@transaction.atomic
def decide(source: Source, decision: Decision, user: User | None, arrival_id: int | None = None) -> None:
    """Answer for the file that keeps the others waiting. `arrival_id` is the one that the user was looking at."""
    advance(source.pk)
    source = lock(source.pk)
    arrival = blocking(source)
    if not arrival or arrival_id not in (None, arrival.pk):
        raise InputError("That file is not waiting for a decision.")
    if decision not in (possible := decisions_for(arrival)):
        raise InputError(f"{arrival} is {arrival.state}, so the choice is to {' or '.join(possible) or 'fetch again'}.")
    audit.record(user, f"Decided on a source's file: {decision}", f"{source}: {arrival}")
    job = arrival.job
    if job and job.status == Status.WAITING:
        holds.decide(job, holds.Decision(decision), user)
    elif decision == Decision.DISCARD:
        if source.problem == arrival.problem:
            Source.objects.filter(pk=source.pk).update(problem="")
        arrival.state = State.DISCARDED
    elif decision == Decision.APPROVE:
        _start(source, arrival, dry_run=False)
        if arrival.job and job and job.result.get("would_wait"):  # The dry run showed the withdrawals.
            Job.objects.filter(pk=arrival.job.pk).update(decision=holds.APPROVED)
    elif job and jobs.can_resume(job):
        jobs.run_again(job, user)
    elif arrival.upload:
        arrival.state = State.WAITING
    else:  # Its file has expired. It and those after it are forgotten, so the next fetch takes them in order.
        source.arrivals.filter(pk__gte=arrival.pk).delete()
        return
    arrival.save()
    advance(source.pk)
