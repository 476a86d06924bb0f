from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Query, Router, Schema, UploadedFile

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid
from imports.sources import bulk, forms, loads, mail, overview
from imports.sources.jobs import FetchSource, SourceParams, TrySource, fetch_all
from imports.sources.models import IDS_TO_DELETE, Source, State
from jobs.api import JobOut
from jobs.models import Job
from jobs.submit import submit
from transfers.servers.api import SignInIn

router = Router(tags=["Sources"])


class SourceRule(Schema):
    pattern: str
    profile: str = Field(description=f"A job profile, or `{IDS_TO_DELETE}`.")


class SourceIn(SignInIn):
    """What is left out stays as it is."""

    name: str | None = None
    url: str | None = None
    kind: Source.Kind | None = None
    provider: str | None = None
    package: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    pattern: str | None = None
    profile: str | None = Field(None, description="With `pattern`, short for one rule.")
    rules: list[SourceRule] | None = None
    record_set: str | None = None
    complete: bool | None = None
    oai_set: str | None = None
    oai_prefix: str | None = None
    approve_each: bool | None = None
    remove_loaded: bool | None = None
    cron: str | None = Field(None, description="Daily at 06:00 if left out. Empty means only on request.")
    paused: bool | None = None
    owner: str | None = Field(None, description="A username.")


class SourceOut(Schema):
    id: int
    name: str
    url: str = Field(alias="shown_url", description="Without what may be secret.")
    server: int = Field(alias="server_id")
    is_unencrypted: bool = Field(alias="server.is_unencrypted")
    kind: Source.Kind
    package: int | None = Field(alias="package_id")
    rules: list[SourceRule]
    record_set: str
    complete: bool
    approve_each: bool
    remove_loaded: bool
    cron: str = Field(alias="schedule.cron")
    paused: bool = Field(alias="schedule.paused")
    owner: str | None
    standing: overview.Standing
    reason: str
    checked_at: datetime | None
    changed_at: datetime | None
    last_job: int | None = Field(description="The last load.")

    @staticmethod
    def resolve_owner(source: Source) -> str | None:
        return source.schedule.owner.username if source.schedule.owner else None

    @staticmethod
    def resolve_last_job(source: Any) -> Any:
        return source.last_load and source.last_load["job"]


class SourceFileOut(Schema):
    id: int
    name: str
    size: int
    state: State
    problem: str
    job: int | None = Field(alias="job_id")
    arrived_at: datetime


class SourceDecisionIn(Schema):
    decision: loads.Decision


class SourceSearch(Schema):
    standing: overview.Standing | None = None


class DigestIn(Schema):
    wanted: bool


def _source(source_id: int) -> Any:
    return get_object_or_404(overview.sources(), pk=source_id)


@router.get("/sources", response=Listing[SourceOut])
@api_requires(Role.STAFF)
def list_sources(request: HttpRequest, search: Query[SourceSearch], paging: Query[Paging]) -> dict[str, Any]:
    return listing(overview.sources().filter(**search.dict(exclude_none=True)), ["name", "id"], paging)


@router.post("/sources", response={201: SourceOut})
@api_requires(Role.ADMIN)
def add_source(request: HttpRequest, body: SourceIn) -> Any:
    return _source(valid(forms.SourceForm.with_changes(body.dict(), None, user_of(request))).save().pk)


@router.post("/sources/csv", response={201: list[SourceOut]})
@api_requires(Role.ADMIN)
def add_sources(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Add a source for each row, or none if any row is wrong."""
    return overview.sources().filter(pk__in=[each.pk for each in bulk.add_from_upload(file, user_of(request))])


@router.post("/sources/fetch", response={202: list[int]})
@api_requires(Role.CATALOGUER)
def fetch_sources(request: HttpRequest) -> list[int]:
    """Check every source that is not paused. Answers with the ids of the jobs."""
    return [job.pk for job in fetch_all()]


@router.put("/sources/digest", response={204: None})
@api_requires(Role.STAFF)
def set_source_digest(request: HttpRequest, body: DigestIn) -> None:
    mail.set_digest(user_of(request), wanted=body.wanted)


@router.get("/sources/{int:source_id}", response=SourceOut)
@api_requires(Role.STAFF)
def get_source(request: HttpRequest, source_id: int) -> Any:
    return _source(source_id)


@router.patch("/sources/{int:source_id}", response=SourceOut)
@api_requires(Role.ADMIN)
def change_source(request: HttpRequest, source_id: int, body: SourceIn) -> Any:
    return _source(valid(forms.SourceForm.with_changes(body.dict(), _source(source_id), user_of(request))).save().pk)


@router.delete("/sources/{int:source_id}", response={204: None})
@api_requires(Role.ADMIN)
def delete_source(request: HttpRequest, source_id: int) -> None:
    forms.delete(_source(source_id), user_of(request))


@router.post("/sources/{int:source_id}/fetch", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def fetch_source(request: HttpRequest, source_id: int) -> Job:
    """The job ends when the loads have, or when one is held."""
    return FetchSource.start(_source(source_id), user_of(request))


@router.post("/sources/{int:source_id}/test", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def test_source(request: HttpRequest, source_id: int) -> Job:
    return submit(TrySource, SourceParams(source=_source(source_id).pk), user_of(request))


@router.get("/sources/{int:source_id}/files", response=Listing[SourceFileOut])
@api_requires(Role.STAFF)
def list_source_files(request: HttpRequest, source_id: int, paging: Query[Paging]) -> dict[str, Any]:
    return listing(_source(source_id).arrivals.all(), ["-id"], paging)


@router.post("/sources/{int:source_id}/files/{int:file_id}/decision", response=SourceOut)
@api_requires(Role.CATALOGUER)
def decide_source_file(request: HttpRequest, source_id: int, file_id: int, body: SourceDecisionIn) -> Any:
    """Answer for a file that is held, failed or refused."""
    loads.decide(_source(source_id), body.decision, user_of(request), file_id)
    return _source(source_id)
