from datetime import datetime
from typing import Any
from uuid import UUID

import orjson
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from catalog import downloads, history
from catalog.forms import BrowseForm, SearchForm
from catalog.headings import HEADING_TYPES
from catalog.keys import AUTHORITY, BIB
from catalog.marc.formats import JSON
from catalog.models import Record
from catalog.normalisers import uuid_in
from catalog.rules import map_record
from catalog.search.keywords import SCOPES
from catalog.source_files import SOURCE_FILES
from common.api import Listing, Paging, listing_of, valid
from common.text import is_id

router = Router(tags=["Catalogue"])

_HEADING_TYPES = ", ".join(f"`{letter}` {label.lower()}" for letter, label in HEADING_TYPES.items())


def _one_of(names: Any) -> str:
    return "One of " + ", ".join(f"`{name}`" for name in names) + "."


class BibSearch(Paging):
    q: str = ""
    scope: str = Field("keyword", description=_one_of(SCOPES[BIB]))
    status: str = Field("live", description=_one_of(["live", "suppressed", "deleted", "either"]))
    query: str = Field(
        "", description="Such as `856$u contains ezproxy`. One that needs a scan is refused: see `/scans`."
    )
    saved: str = Field("", description="The name or id of a saved search.")


class AuthoritySearch(BibSearch):
    scope: str = Field("keyword", description=_one_of(SCOPES[AUTHORITY]))
    heading_type: str = Field("", description=_HEADING_TYPES)
    source_file: str = Field("", description=_one_of(SOURCE_FILES))


class BrowseFrom(Paging):
    q: str = Field("", description="Where to start.")
    before: str = Field("", description="The `previous` of the next page.")
    heading_type: str = Field("", description=_HEADING_TYPES)
    references: str = Field("see-from", description=_one_of(["see-from", "all", "none"]))


class RecordBrief(Schema):
    id: int
    record_type: str
    uuid: UUID
    source_uuid: UUID
    label: str
    version: int
    deleted: bool
    suppressed: bool
    generated: bool
    job_id: int | None
    saved_at: datetime


class MappedValue(Schema):
    text: str
    kind: str
    details: dict[str, str]


class RecordOut(RecordBrief):
    mapped: dict[str, list[MappedValue]]
    marc: dict[str, Any] = Field(description="MARC-in-JSON.")

    @staticmethod
    def resolve_mapped(record: Record) -> dict[str, list[dict[str, Any]]]:
        return {
            name: [{**value._asdict(), "details": dict(value.details)} for value in values]
            for name, values in map_record(record.parsed(), record.record_type).items()
        }

    @staticmethod
    def resolve_marc(record: Record) -> Any:
        return orjson.loads(JSON.render(bytes(record.marc)))


class FieldChangeOut(Schema):
    tag: str
    old: str = Field(description="Empty for a field that was added.")
    new: str = Field(description="Empty for a field that was removed, and the same as `old` for one that only moved.")


class VersionOut(Schema):
    version: int = Field(alias="content.version")
    saved_at: datetime = Field(alias="content.saved_at")
    job_id: int | None = Field(alias="content.job_id")
    action: str
    is_pruned: bool = Field(alias="content.is_pruned", description="It and the next version then have no `diff`.")
    diff: list[FieldChangeOut]


class HeadingOut(Schema):
    text: str
    kind: str
    heading_type: str
    record_id: int = Field(alias="place.record_id")
    authorised: str


class Headings(Schema):
    items: list[HeadingOut]
    previous: str | None
    next: str | None


def _search(record_type: str, query: BibSearch) -> dict[str, Any]:
    search = valid(SearchForm(record_type, query.dict())).search()
    return listing_of(search.page(query.after, query.limit))


def _record(key: str) -> Record:
    if uuid := uuid_in(key):
        return get_object_or_404(Record.objects.filter(Q(uuid=uuid) | Q(source_uuid=uuid))[:1])
    return get_object_or_404(Record, id=key if is_id(key) else 0)


@router.get("/bibs", response=Listing[RecordBrief])
@api_requires(Role.STAFF)
def search_bibs(request: HttpRequest, query: Query[BibSearch]) -> dict[str, Any]:
    """Up to 1,000 results come in alphabetical order; more come newest first."""
    return _search(BIB, query)


@router.get("/authorities", response=Listing[RecordBrief])
@api_requires(Role.STAFF)
def search_authorities(request: HttpRequest, query: Query[AuthoritySearch]) -> dict[str, Any]:
    """Up to 1,000 results come in alphabetical order; more come newest first."""
    return _search(AUTHORITY, query)


@router.get("/headings", response=Headings)
@api_requires(Role.STAFF)
def browse_headings(request: HttpRequest, query: Query[BrowseFrom]) -> dict[str, Any]:
    stretch = valid(BrowseForm(query.dict())).stretch(query.limit)
    return {"items": stretch.lines, "previous": stretch.before, "next": stretch.after}


@router.get("/records/{key}", response=RecordOut)
@api_requires(Role.STAFF)
def get_record(request: HttpRequest, key: str) -> Record:
    """The key is the record's id or either of its UUIDs."""
    return _record(key)


@router.get("/records/{key}/download")
@api_requires(Role.STAFF)
def download_record(request: HttpRequest, key: str, format: str = "marc", version: int | None = None) -> HttpResponse:
    """The format is `marc`, `marcxml`, `json` or `mrk`."""
    return downloads.download(_record(key), format, version)


@router.get("/records/{key}/versions", response=Listing[VersionOut])
@api_requires(Role.STAFF)
def list_versions(request: HttpRequest, key: str, paging: Query[Paging]) -> dict[str, Any]:
    """Newest first, each with its differences from the one before."""
    record = _record(key)
    return listing_of(history.page(record, {"after": paging.after}, paging.limit))


@router.post("/records/{key}/versions/{version}/restore", response=RecordOut)
@api_requires(Role.CATALOGUER)
def restore_version(request: HttpRequest, key: str, version: int) -> Record:
    """Makes that version's content the next version."""
    record = _record(key)
    history.restore(record, version, user_of(request))
    return record
