from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid
from holdings.holdingsiq import actions
from holdings.holdingsiq.client import catalogue
from holdings.holdingsiq.forms import ConnectionForm, FetchForm, VendorSearchForm
from holdings.holdingsiq.jobs import ExportDifferences, SyncHoldings
from holdings.holdingsiq.models import SYNC_KIND, Connection
from holdings.models import Package
from jobs import holds
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["HoldingsIQ"])


class ConnectionIn(Schema):
    """A field that is left out keeps its stored value or its default."""

    model_config = {"extra": "forbid"}

    name: str = ""
    url: str = ""
    customer_id: str = ""
    api_key: str = ""
    strategy: Connection.Strategy = Connection.Strategy.AUTOMATIC
    daily_quota: int = 30_000
    cron: str = Field("", description="When to sync. Empty for only on request.")


class ConnectionOut(Schema):
    id: int
    name: str
    url: str
    customer_id: str
    strategy: str
    cron: str = Field("", alias="schedule.cron")
    daily_quota: int
    requests_today: int
    holding_count: int
    transaction_id: str
    synced_at: datetime | None
    current_sync: int | None = Field(None, alias="current_sync.pk")


class ConnectionTestOut(Schema):
    offers_deltas: bool


class SyncIn(Schema):
    full: bool = False


class ReviewIn(Schema):
    decision: holds.Decision


class VendorSearch(Schema):
    q: str = ""
    selection: Literal["all", "selected", "notselected"] = "all"
    page: int = 1


class FoundPackages(Schema):
    total: int
    items: list[catalogue.Package]


class FoundTitles(Schema):
    total: int
    items: list[catalogue.Title]


class DifferencesIn(Schema):
    package: int | None = Field(None, description="One package's id here. Leave it out for all.")


class FetchIn(Schema):
    provider: int = Field(description="The vendor's id for the provider.")
    package: int = Field(description="The vendor's id for the package.")


@router.get("/connections", response=Listing[ConnectionOut])
@api_requires(Role.LIBRARIAN)
def list_connections(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(Connection.objects.select_related("schedule"), ["id"], paging)


@router.post("/connections", response={201: ConnectionOut})
@api_requires(Role.ADMIN)
def add_connection(request: HttpRequest, given: ConnectionIn) -> Connection:
    return valid(ConnectionForm.with_changes(given.dict(exclude_unset=True))).save_as(user_of(request))


@router.get("/connections/{int:pk}", response=ConnectionOut)
@api_requires(Role.LIBRARIAN)
def get_connection(request: HttpRequest, pk: int) -> Connection:
    return get_object_or_404(Connection, pk=pk)


@router.patch("/connections/{int:pk}", response=ConnectionOut)
@api_requires(Role.ADMIN)
def change_connection(request: HttpRequest, pk: int, given: ConnectionIn) -> Connection:
    form = ConnectionForm.with_changes(given.dict(exclude_unset=True), get_object_or_404(Connection, pk=pk))
    valid(form).save_as(user_of(request))
    return Connection.objects.get(pk=pk)


@router.delete("/connections/{int:pk}", response={204: None})
@api_requires(Role.ADMIN)
def remove_connection(request: HttpRequest, pk: int) -> None:
    """Its packages and titles stay."""
    actions.remove(get_object_or_404(Connection, pk=pk), user_of(request))


@router.post("/connections/{int:pk}/test", response=ConnectionTestOut)
@api_requires(Role.ADMIN)
def test_connection(request: HttpRequest, pk: int) -> dict[str, bool]:
    """A connection that does not work gives a 400 that says why."""
    return {"offers_deltas": actions.offers_deltas(get_object_or_404(Connection, pk=pk))}


@router.post("/connections/{int:pk}/syncs", response={202: JobOut})
@api_requires(Role.ADMIN)
def start_sync(request: HttpRequest, pk: int, given: SyncIn) -> Job:
    return SyncHoldings.start(get_object_or_404(Connection, pk=pk), user_of(request), full=given.full)


@router.get("/connections/{int:pk}/syncs", response=Listing[JobOut])
@api_requires(Role.STAFF)
def list_syncs(request: HttpRequest, pk: int, paging: Query[Paging]) -> dict[str, Any]:
    syncs = get_object_or_404(Connection, pk=pk).syncs.select_related("created_by").prefetch_related("files")
    return listing(syncs, ["-id"], paging)


@router.post("/syncs/{int:job_id}/review", response=JobOut)
@api_requires(Role.ADMIN)
def review_sync(request: HttpRequest, job_id: int, given: ReviewIn) -> Job:
    """Answer a sync that is waiting because it would withdraw many holdings."""
    job = get_object_or_404(Job, pk=job_id, kind=SYNC_KIND)
    holds.decide(job, given.decision, user_of(request))
    return Job.objects.get(pk=job_id)


@router.get("/connections/{int:pk}/packages", response=FoundPackages, by_alias=True)
@api_requires(Role.LIBRARIAN)
def search_vendor_packages(request: HttpRequest, pk: int, search: Query[VendorSearch]) -> dict[str, Any]:
    """Asks HoldingsIQ, and answers with its field names."""
    return actions.search(valid(VendorSearchForm({**search.dict(), "connection": pk})))._asdict()


@router.get("/connections/{int:pk}/titles", response=FoundTitles, by_alias=True)
@api_requires(Role.LIBRARIAN)
def search_vendor_titles(
    request: HttpRequest,
    pk: int,
    search: Query[VendorSearch],
    field: Literal["titlename", "isxn", "publisher", "subject"] = "titlename",
) -> dict[str, Any]:
    """Asks HoldingsIQ, and answers with its field names."""
    return actions.search(valid(VendorSearchForm({**search.dict(), "connection": pk, "among": field})))._asdict()


@router.post("/connections/{int:pk}/fetches", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def fetch_package(request: HttpRequest, pk: int, given: FetchIn) -> Job:
    """Fetch a package, selected or not, with its titles and their details."""
    return actions.fetch(valid(FetchForm({**given.dict(), "connection": pk})), user_of(request))


@router.post("/exports/ebsco-differences", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def export_differences(request: HttpRequest, given: DifferencesIn) -> Job:
    """A CSV file of the library's settings that differ from EBSCO's."""
    package = None if given.package is None else get_object_or_404(Package, pk=given.package)
    return ExportDifferences.start(package, user_of(request))
