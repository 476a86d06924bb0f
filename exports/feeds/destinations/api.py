from datetime import datetime
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from changes.models import Stream
from common.api import Listing, Paging, listing, valid
from exports.eholdings.api import Contents
from exports.feeds import saved
from exports.feeds.destinations import forms, outbox
from exports.feeds.destinations.models import Destination, State
from exports.feeds.forms import ExportChangesForm
from jobs.api import JobOut
from jobs.models import Job
from transfers.servers.api import SignInIn

router = Router(tags=["Destinations and deliveries"])


class DestinationIn(SignInIn):
    """What is left out stays as it is."""

    kind: Destination.Kind | None = Field(None, description="`url` implies `folder`, and `recipients` implies `mail`.")
    url: str | None = Field(None, description="sftp://, ftps://, ftp://, s3://, or a folder on the server.")
    recipients: str | None = Field(None, description="Email addresses, separated by commas.")
    pattern: str | None = None
    compression: Destination.Compression | None = None


class StreamDestinationIn(DestinationIn, Contents):
    format: str = Field("", description="Like the contents, only for a stream that has no saved export yet.")


class DestinationOut(Schema):
    saved_export: int = Field(alias="schedule_id")
    kind: Destination.Kind
    place: str
    server: int | None = Field(alias="server_id")
    pattern: str
    compression: str
    address: str = Field(description="The secret address, for an admin.")
    arrived_at: datetime | None
    waiting: int = Field(description="Deliveries that have not arrived.")
    problem: str
    retry_at: datetime | None

    @staticmethod
    def resolve_address(destination: Destination, context: dict[str, Any]) -> str:
        return destination.address(context["request"]) if user_of(context["request"]).is_admin else ""

    @staticmethod
    def resolve_waiting(destination: Destination) -> int:
        return outbox.open_deliveries(destination).count()


class DeliveryOut(Schema):
    number: int
    job: int = Field(alias="export_id")
    state: State
    names: list[str]
    created_at: datetime
    arrived_at: datetime | None


def _destination(saved_id: int) -> Destination:
    return get_object_or_404(Destination, schedule=saved_id)


@router.get("/saved-exports/{int:saved_id}/destination", response=DestinationOut)
@api_requires(Role.STAFF)
def get_destination(request: HttpRequest, saved_id: int) -> Destination:
    return _destination(saved_id)


@router.put("/saved-exports/{int:saved_id}/destination", response=DestinationOut)
@api_requires(Role.ADMIN)
def set_destination(request: HttpRequest, saved_id: int, body: DestinationIn) -> Destination:
    schedule = get_object_or_404(saved.saved_exports(), pk=saved_id)
    return valid(forms.DestinationForm.with_changes(body.dict(), schedule, user_of(request))).save()


@router.put("/streams/{int:stream_id}/destination", response=DestinationOut)
@api_requires(Role.ADMIN)
@transaction.atomic
def set_stream_destination(request: HttpRequest, stream_id: int, body: StreamDestinationIn) -> Destination:
    """The same for the stream's saved export, which is made if there is none."""
    user, given = user_of(request), body.dict()
    schedule = valid(ExportChangesForm(get_object_or_404(Stream, pk=stream_id), given)).saved_export(user)
    return valid(forms.DestinationForm.with_changes(given, schedule, user)).save()


@router.delete("/saved-exports/{int:saved_id}/destination", response={204: None})
@api_requires(Role.ADMIN)
def remove_destination(request: HttpRequest, saved_id: int) -> None:
    outbox.remove(_destination(saved_id), user_of(request))


@router.post("/saved-exports/{int:saved_id}/destination/revoke", response=DestinationOut)
@api_requires(Role.ADMIN)
def revoke_address(request: HttpRequest, response: HttpResponse, saved_id: int) -> Destination:
    """Replace the secret address, or revoke the mailed links."""
    add_never_cache_headers(response)
    return forms.revoke(_destination(saved_id), user_of(request))


@router.get("/saved-exports/{int:saved_id}/deliveries", response=Listing[DeliveryOut])
@api_requires(Role.STAFF)
def list_deliveries(request: HttpRequest, saved_id: int, paging: Query[Paging]) -> dict[str, Any]:
    """The latest first."""
    return listing(_destination(saved_id).deliveries.all(), ["-number"], paging)


@router.post("/saved-exports/{int:saved_id}/deliveries/retry", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def retry_deliveries(request: HttpRequest, saved_id: int) -> Job:
    """Send what waits now, without waiting for the next try."""
    return outbox.send_now(_destination(saved_id), user_of(request))


@router.post("/saved-exports/{int:saved_id}/deliveries/{int:number}/again", response=list[int])
@api_requires(Role.LIBRARIAN)
def send_delivery_again(request: HttpRequest, saved_id: int, number: int) -> list[int]:
    """Answers with the numbers that will go: a file of changes is followed by each later one."""
    return outbox.send_again(_destination(saved_id), number, user_of(request))
