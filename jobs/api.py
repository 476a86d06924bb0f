from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid
from common.errors import InputError
from jobs import dispatch, downloads, holds, kinds, submit
from jobs.access import job_to_change
from jobs.filters import JobFilter, listed_jobs
from jobs.models import Job, JobFile, Status

router = Router(tags=["Jobs"])


class FileOut(Schema):
    name: str
    size: int
    rows: int | None
    sha256: str
    url: str

    @staticmethod
    def resolve_url(file: JobFile) -> str:
        return reverse("api:download_file", args=[file.job_id, file.pk])


class JobOut(Schema):
    """What every operation that starts a job answers with."""

    id: int
    kind: str
    type: str = Field(description="As the Export manager shows it. Several kinds may share one.")
    description: str
    params: dict[str, Any]
    status: Status
    stage: str
    percent: int | None
    seconds_left: float | None
    total: int
    counts: dict[str, int]
    result: dict[str, Any]
    error: str
    question: str
    waits_for: int | None = Field(description="The first of the jobs that must end before this one starts.")
    was_cancelled_too_late: bool
    user: str | None
    by_scheduler: bool
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None
    files: list[FileOut]
    files_expired_at: datetime | None

    @staticmethod
    def resolve_type(job: Job) -> str:
        return job.type.label

    @staticmethod
    def resolve_waits_for(job: Job) -> int | None:
        awaited = dispatch.awaited_by(job)
        return awaited.pk if awaited else None

    @staticmethod
    def resolve_counts(job: Job) -> dict[str, int]:
        return job.outcomes

    @staticmethod
    def resolve_user(job: Job) -> str | None:
        return job.created_by.username if job.created_by else None

    @staticmethod
    def resolve_files(job: Job) -> list[JobFile]:
        return job.downloads


class JobSearch(Schema):
    q: str = Field("", description="A job's id, or words from its description, schedule or file names.")
    status: str = Field("", description=", ".join(Status.values))
    type: str = Field("", description="Such as `eHoldings`.")
    user: str = Field("", description="A username.")
    started_by: str = Field("", description="`hand` or `schedule`.")
    files: str = Field("", description="`yes` for only the jobs that have files.")
    since: str = Field("", description="A date, as 2027-04-11.")
    until: str = Field("", description="A date, which is included.")


@router.get("/jobs", response=Listing[JobOut])
@api_requires(Role.STAFF)
def list_jobs(request: HttpRequest, search: Query[JobSearch], paging: Query[Paging]) -> dict[str, Any]:
    found = JobFilter(search.dict(), listed_jobs())
    valid(found.form)
    return listing(found.qs, ["-id"], paging)


@router.get("/jobs/{int:job_id}", response=JobOut)
@api_requires(Role.STAFF)
def get_job(request: HttpRequest, job_id: int) -> Job:
    return get_object_or_404(Job, pk=job_id)


@router.post("/jobs/{int:job_id}/cancel", response=JobOut)
@api_requires(Role.LIBRARIAN)
def cancel_job(request: HttpRequest, job_id: int) -> Job:
    submit.cancel(job_to_change(request, job_id))
    return Job.objects.get(pk=job_id)


@router.post("/jobs/{int:job_id}/run-again", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def run_job_again(request: HttpRequest, job_id: int, confirmed: bool = False) -> Job:
    """A job that would undo newer work, such as the load of an older title list, needs `confirmed`."""
    job = job_to_change(request, job_id)
    if not confirmed and (caution := kinds.of(job).caution_before_again(job)):
        raise InputError(f"{caution} To run it anyway, add ?confirmed=true.")
    return submit.run_again(job, user_of(request))


class JobDecisionIn(Schema):
    decision: holds.Decision


@router.post("/jobs/{int:job_id}/decision", response=JobOut)
@api_requires(Role.CATALOGUER)
def decide_job(request: HttpRequest, job_id: int, given: JobDecisionIn) -> Job:
    """Answer a job that is waiting because it would withdraw much."""
    holds.decide(job_to_change(request, job_id), given.decision, user_of(request))
    return Job.objects.get(pk=job_id)


@router.get("/jobs/{int:job_id}/files/{int:file_id}")
@api_requires(Role.STAFF)
def download_file(request: HttpRequest, job_id: int, file_id: int) -> HttpResponseBase:
    """The file, or a redirect to it. Honours Range."""
    return downloads.one_file(request, get_object_or_404(Job, pk=job_id), file_id)


@router.get("/jobs/{int:job_id}/zip")
@api_requires(Role.STAFF)
def download_zip(request: HttpRequest, job_id: int) -> HttpResponseBase:
    return downloads.all_files(request, get_object_or_404(Job, pk=job_id))
