from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from changes import service
from changes.models import Stream
from changes.types import ChangeType
from common.api import LARGEST_PAGE, Listing, Paging, listing, valid
from exports.feeds import saved, streams
from exports.feeds.forms import ExportChangesForm, SavedExportForm, StreamForm
from jobs.api import JobOut
from jobs.models import Job, Schedule

router = Router(tags=["Streams and saved exports"])


class StreamIn(Schema):
    name: str
    items: str = Field(description="holdings, packages, bibs, authorities or records")
    filter: str = Field("", description="The query string of the items' search, such as `package=3&type=journal`.")


class StreamOut(StreamIn):
    id: int
    created_at: datetime
    consumed_at: datetime | None


class ChangeOut(Schema):
    item_id: int
    kind: str
    version: int
    type: ChangeType
    label: str


class PreviewIn(Schema):
    limit: int = Field(50, ge=0, le=LARGEST_PAGE)


class PendingOut(Schema):
    new: int
    modified: int
    deleted: int
    preview: list[ChangeOut]


class ExportChangesIn(Schema):
    format: str = ""
    peek: bool = False


class SavedExportIn(Schema):
    name: str
    cron: str = Field("", description="In the library's time zone. Empty means only on request.")
    only_changes: bool = False
    paused: bool = False

    def form_for(self, source: Job | Schedule) -> SavedExportForm:
        return valid(SavedExportForm(source, self.dict() | {"repeat": "cron" if self.cron else ""}))


class SaveJobIn(SavedExportIn):
    job: int = Field(description="The export job to save.")


class SavedExportOut(SavedExportIn):
    id: int
    owner: str | None
    stream: int | None
    next_runs: list[datetime]

    @staticmethod
    def resolve_owner(schedule: Schedule) -> str | None:
        return schedule.owner.username if schedule.owner else None

    @staticmethod
    def resolve_only_changes(schedule: Schedule) -> bool:
        return "full_export" in schedule.params

    @staticmethod
    def resolve_stream(schedule: Schedule) -> Any:
        return schedule.params.get("stream")


@router.get("/streams", response=Listing[StreamOut])
@api_requires(Role.STAFF)
def list_streams(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(Stream.objects.all(), ["id"], paging)


@router.post("/streams", response={201: StreamOut})
@api_requires(Role.LIBRARIAN)
def create_stream(request: HttpRequest, body: StreamIn) -> Stream:
    return valid(StreamForm(body.dict())).save(user_of(request))


@router.get("/streams/{int:stream_id}", response=StreamOut)
@api_requires(Role.STAFF)
def get_stream(request: HttpRequest, stream_id: int) -> Stream:
    return get_object_or_404(Stream, pk=stream_id)


@router.get("/streams/{int:stream_id}/pending", response=PendingOut)
@api_requires(Role.STAFF)
def pending_changes(request: HttpRequest, stream_id: int, preview: Query[PreviewIn]) -> dict[str, Any]:
    """How many changes wait, and the first `limit` of them. Nothing is consumed."""
    stream = get_object_or_404(Stream, pk=stream_id)
    counts = {change_type.lower(): count for change_type, count in service.count_changes(stream.pk).items()}
    return {**counts, "preview": service.first_changes(stream.pk, min(preview.limit, sum(counts.values())))}


@router.post("/streams/{int:stream_id}/exports", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def export_changes(request: HttpRequest, stream_id: int, body: ExportChangesIn) -> Job:
    """Write the pending changes to a file and, unless `peek`, consume them once it is stored."""
    return valid(ExportChangesForm(get_object_or_404(Stream, pk=stream_id), body.dict())).start(user_of(request))


@router.post("/streams/{int:stream_id}/reset", response={204: None})
@api_requires(Role.LIBRARIAN)
def reset_stream(request: HttpRequest, stream_id: int, as_new: bool = False) -> None:
    """Send everything again: as MODIFIED with past deletions, or with `as_new` as NEW without them."""
    streams.reset(get_object_or_404(Stream, pk=stream_id), user_of(request), as_new=as_new)


@router.delete("/streams/{int:stream_id}", response={204: None})
@api_requires(Role.LIBRARIAN)
def delete_stream(request: HttpRequest, stream_id: int) -> None:
    streams.delete(get_object_or_404(Stream, pk=stream_id), user_of(request))


@router.get("/saved-exports", response=Listing[SavedExportOut])
@api_requires(Role.STAFF)
def list_saved_exports(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(saved.saved_exports(), ["id"], paging)


@router.post("/saved-exports", response={201: SavedExportOut})
@api_requires(Role.LIBRARIAN)
def save_export(request: HttpRequest, body: SaveJobIn) -> Schedule:
    return body.form_for(saved.export_job(body.job)).save(user_of(request))


@router.get("/saved-exports/{int:saved_id}", response=SavedExportOut)
@api_requires(Role.STAFF)
def get_saved_export(request: HttpRequest, saved_id: int) -> Schedule:
    return get_object_or_404(saved.saved_exports(), pk=saved_id)


@router.put("/saved-exports/{int:saved_id}", response=SavedExportOut)
@api_requires(Role.LIBRARIAN)
def change_saved_export(request: HttpRequest, saved_id: int, body: SavedExportIn) -> Schedule:
    return body.form_for(get_object_or_404(saved.saved_exports(), pk=saved_id)).save(user_of(request))


@router.post("/saved-exports/{int:saved_id}/run", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def run_saved_export(request: HttpRequest, saved_id: int) -> Job:
    return saved.run_now(get_object_or_404(saved.saved_exports(), pk=saved_id), user_of(request))


@router.delete("/saved-exports/{int:saved_id}", response={204: None})
@api_requires(Role.LIBRARIAN)
def delete_saved_export(request: HttpRequest, saved_id: int) -> None:
    saved.delete(get_object_or_404(saved.saved_exports(), pk=saved_id), user_of(request))
