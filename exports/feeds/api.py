from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from changes import service, sql
from changes.models import Stream
from changes.types import Change, ChangeType
from common.api import LARGEST_PAGE, Listing, Paging, listing, valid
from exports.eholdings.api import Contents
from exports.feeds import consumers, restores, saved, streams
from exports.feeds.destinations import outbox
from exports.feeds.forms import ExportChangesForm, SavedExportForm, StreamForm
from jobs.api import JobOut
from jobs.models import Job, Schedule

LARGEST_ID = 10**18

router = Router(tags=["Streams and saved exports"])


class StreamIn(Schema):
    name: str
    items: str = Field(description="holdings, packages, bibs, authorities or records")
    filter: str = Field("", description="The query string of the items' search, such as `package=3&type=journal`.")


class NewStream(StreamIn):
    query: str = Field(
        "", description="For bibs or authorities, such as `856$u contains ezproxy`. It joins the filter."
    )
    saved: str = Field("", description="The name or id of a saved search. It joins the filter.")


class StreamOut(StreamIn):
    id: int
    created_at: datetime
    consumed_at: datetime | None
    consumer_is_ahead: bool = Field(description="After a restore, until it starts afresh or is said to be in step.")

    @staticmethod
    def resolve_consumer_is_ahead(stream: Stream) -> bool:
        return hasattr(stream, "ahead")


class StreamChange(Schema):
    stream_id: int
    item_id: int = Field(ge=1, le=LARGEST_ID)
    kind: str
    version: int = Field(ge=1, lt=2**31)
    type: ChangeType
    label: str
    collection: int = Field(ge=1, description="When it was collected, as a serial number.")


class ChangePaging(Schema):
    after: int = Field(0, ge=0, le=LARGEST_ID, description="The `next` of the previous page.")
    limit: int = Field(LARGEST_PAGE, ge=1, le=LARGEST_PAGE)


class ChangePage(Schema):
    items: list[StreamChange] = Field(max_length=LARGEST_PAGE)
    next: int | None = None


class PendingOut(Schema):
    new: int
    modified: int
    deleted: int


class ExportChangesIn(Contents):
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


class ConsumerOut(Schema):
    name: str
    gets: str = Field(alias="contents")
    where: str
    when: str
    arrived_at: datetime | None
    waiting: int = Field(description="Runs whose files it has yet to get. Its stream counts the pending changes.")
    problem: str
    saved_export: int | None
    stream: int | None
    server: int | None
    oai_feed: int | None

    @staticmethod
    def resolve_saved_export(consumer: consumers.Consumer) -> int | None:
        return consumer.saved_export.pk if consumer.saved_export else None


@router.get("/consumers", response=list[ConsumerOut])
@api_requires(Role.STAFF)
def list_consumers(request: HttpRequest) -> list[consumers.Consumer]:
    """Everyone who gets files or changes."""
    return consumers.everyone()


@router.get("/streams", response=Listing[StreamOut])
@api_requires(Role.STAFF)
def list_streams(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(Stream.objects.select_related("ahead"), ["id"], paging)


@router.post("/streams", response={201: StreamOut})
@api_requires(Role.LIBRARIAN)
def create_stream(request: HttpRequest, body: NewStream) -> Stream:
    return valid(StreamForm(body.dict())).save(user_of(request))


@router.get("/streams/{int:stream_id}", response=StreamOut)
@api_requires(Role.STAFF)
def get_stream(request: HttpRequest, stream_id: int) -> Stream:
    return get_object_or_404(Stream, pk=stream_id)


@router.get("/streams/{int:stream_id}/pending", response=PendingOut)
@api_requires(Role.STAFF)
def pending_changes(request: HttpRequest, stream_id: int) -> dict[str, int]:
    """How many changes wait."""
    counts = service.count_changes(streams.as_delivered(get_object_or_404(Stream, pk=stream_id)))
    return {change_type.lower(): count for change_type, count in counts.items()}


@router.get("/streams/{int:stream_id}/changes", response=ChangePage)
@api_requires(Role.STAFF)
def collect_changes(request: HttpRequest, stream_id: int, paging: Query[ChangePaging]) -> dict[str, Any]:
    """A page of the pending changes, in the order of the items' ids. Nothing is consumed."""
    page = service.page_of_changes(get_object_or_404(Stream, pk=stream_id).pk, paging.limit, paging.after)
    return {"items": page, "next": page[-1].item_id if len(page) == paging.limit else None}


@router.post("/streams/{int:stream_id}/consume", response={204: None})
@api_requires(Role.LIBRARIAN)
def consume_changes(request: HttpRequest, stream_id: int, body: ChangePage) -> None:
    """Mark exactly these changes as delivered: post back a collected page, or some of its items. Safe to repeat."""
    stream = get_object_or_404(Stream, pk=stream_id)
    outbox.check_may_consume(stream.pk)
    # A marker from a collection that is yet to come could never be moved.
    unissued = sql.next_collection()
    for number, change in enumerate(body.items):
        if change.stream_id != stream.pk or change.collection >= unissued:
            raise ValidationError({f"items.{number}": "This change was not collected from this stream."})
    service.consume_changes(Change(**change.dict()) for change in body.items)


@router.post("/streams/{int:stream_id}/exports", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def export_changes(request: HttpRequest, stream_id: int, body: ExportChangesIn) -> Job:
    """Write the pending changes to a file and, unless `peek`, consume them once it is stored."""
    return valid(ExportChangesForm(get_object_or_404(Stream, pk=stream_id), body.dict())).start(user_of(request))


@router.post("/streams/{int:stream_id}/reset", response={204: None})
@api_requires(Role.LIBRARIAN)
def reset_stream(request: HttpRequest, stream_id: int) -> None:
    """Send everything again: the items as MODIFIED, and past deletions."""
    streams.reset(get_object_or_404(Stream, pk=stream_id), user_of(request))


@router.delete("/streams/{int:stream_id}/markers", response={204: None})
@api_requires(Role.LIBRARIAN)
def start_stream_afresh(request: HttpRequest, stream_id: int) -> None:
    """Send every item as NEW, and no past deletions."""
    streams.reset(get_object_or_404(Stream, pk=stream_id), user_of(request), as_new=True)


@router.delete("/streams/{int:stream_id}/ahead", response={204: None})
@api_requires(Role.LIBRARIAN)
def carry_stream_on(request: HttpRequest, stream_id: int) -> None:
    """After a restore, say that the consumer took nothing since the backup."""
    restores.carry_on(get_object_or_404(Stream, pk=stream_id), user_of(request))


@router.delete("/streams/{int:stream_id}", response={204: None})
@api_requires(Role.LIBRARIAN)
def delete_stream(request: HttpRequest, stream_id: int) -> None:
    streams.delete(get_object_or_404(Stream, pk=stream_id), user_of(request))


class ItemChange(Schema):
    change: StreamChange | None


@router.get("/streams/{int:stream_id}/items/{int:item_id}", response=ItemChange)
@api_requires(Role.STAFF)
def change_for_item(request: HttpRequest, stream_id: int, item_id: int) -> dict[str, Any]:
    """NEW or MODIFIED, or null if the item is up to date or is not in the stream. Nothing is consumed."""
    return {"change": service.change_for_item(get_object_or_404(Stream, pk=stream_id).pk, item_id)}


@router.get("/streams/{int:stream_id}/removed-items/{int:item_id}", response=ItemChange)
@api_requires(Role.STAFF)
def change_for_removed_item(request: HttpRequest, stream_id: int, item_id: int) -> dict[str, Any]:
    """DELETED, or null if the item is still there or the stream never had it. Nothing is consumed."""
    return {"change": service.change_for_removed_item(get_object_or_404(Stream, pk=stream_id).pk, item_id)}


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
