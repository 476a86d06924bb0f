from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from catalog.keys import BIB
from catalog.search import indexed, saving
from catalog.search.forms import ChoiceForm
from catalog.search.jobs import IndexField, ScanRecords, start_indexing, start_scan
from catalog.search.models import SavedSearch
from common.api import Listing, Paging, listing, valid
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["Queries"])


class ScanIn(Schema):
    record_type: str = Field("", description="`bib` or `authority`. By default the saved search's, or else `bib`.")
    query: str = ""
    saved: str = Field("", description="The name or id of a saved search.")


class SavedSearchIn(Schema):
    name: str
    record_type: str = Field(BIB, description="`bib` or `authority`. It cannot be changed.")
    query: str


class SavedSearchOut(SavedSearchIn):
    id: int


class FieldIndexIn(Schema):
    record_type: str = BIB
    field: str = Field(description="Such as `856$u`.")


class FieldIndexOut(FieldIndexIn):
    ready: bool


@router.post("/scans", response={202: JobOut})
@api_requires(ScanRecords.role)
def scan_records(request: HttpRequest, scan: ScanIn) -> Job:
    """When the job has completed, the query `scan = JOB` gives what it found."""
    choice = valid(ChoiceForm(scan.dict() | {"source": "search"})).choice(None)
    return start_scan(choice["record_type"], choice["search"], user_of(request))


@router.get("/saved-searches", response=Listing[SavedSearchOut])
@api_requires(Role.STAFF)
def list_saved_searches(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(SavedSearch.objects.all(), ["name", "id"], paging)


@router.post("/saved-searches", response={201: SavedSearchOut})
@api_requires(Role.LIBRARIAN)
def create_saved_search(request: HttpRequest, search: SavedSearchIn) -> SavedSearch:
    return valid(saving.SavedSearchForm(search.dict())).save_as(user_of(request))


@router.put("/saved-searches/{int:search_id}", response=SavedSearchOut)
@api_requires(Role.LIBRARIAN)
def update_saved_search(request: HttpRequest, search_id: int, search: SavedSearchIn) -> SavedSearch:
    saved = get_object_or_404(SavedSearch, pk=search_id)
    return valid(saving.SavedSearchForm(search.dict(), instance=saved)).save_as(user_of(request))


@router.delete("/saved-searches/{int:search_id}", response={204: None})
@api_requires(Role.LIBRARIAN)
def delete_saved_search(request: HttpRequest, search_id: int) -> None:
    saving.delete(get_object_or_404(SavedSearch, pk=search_id), user_of(request))


@router.get("/field-indexes", response=list[FieldIndexOut])
@api_requires(Role.STAFF)
def list_field_indexes(request: HttpRequest) -> list[dict[str, Any]]:
    return [
        {"record_type": each.record_type, "field": str(indexed.place_of(each.spec)), "ready": each.ready}
        for each in indexed.field_indexes()
    ]


@router.post("/field-indexes", response={202: JobOut})
@api_requires(IndexField.role)
def index_field(request: HttpRequest, index: FieldIndexIn) -> Job:
    return start_indexing(index.record_type, index.field, user_of(request))


@router.post("/field-indexes/remove", response={202: JobOut})
@api_requires(IndexField.role)
def remove_field_index(request: HttpRequest, index: FieldIndexIn) -> Job:
    return start_indexing(index.record_type, index.field, user_of(request), remove=True)
