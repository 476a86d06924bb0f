from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing_of, valid
from holdings.history.forms import HistoryForm
from holdings.history.jobs import ExportTitleChanges
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["Vendor changes"])


class ChangeSearch(Schema):
    q: str = Field("", description="Words of a current title, or a current ISSN or ISBN.")
    package_name: str = Field("", description="Words of a package's or its provider's name.")
    connection: int | None = None
    job: int | None = None
    package: int | None = None
    days: int | None = None
    kind: Literal["", "added", "updated", "withdrawn"] = ""
    by: Literal["syncs", "loads", ""] = Field("syncs", description="Loads are of KBART files. Blank is for both.")
    new_packages: bool = Field(True, description="Whether to list the titles that a package came with.")
    without_returned: bool = Field(False, description="Leave out a withdrawal after which the title came back.")


class SyncChangeOut(Schema):
    job_id: int
    kind: str
    holding_id: int
    title: str = Field(alias="holding.publication_title")
    package_id: int
    package: str = Field(alias="package.name")
    old: dict[str, str] | None
    new: dict[str, str] | None


@router.get("/sync-changes", response=Listing[SyncChangeOut])
@api_requires(Role.STAFF)
def list_sync_changes(request: HttpRequest, search: Query[ChangeSearch], paging: Query[Paging]) -> dict[str, Any]:
    return listing_of(valid(HistoryForm(search.dict())).history().page({"after": paging.after}, paging.limit))


@router.post("/sync-changes/exports", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def export_sync_changes(request: HttpRequest, search: ChangeSearch) -> Job:
    return ExportTitleChanges.start(valid(HistoryForm(search.dict())).history(), user_of(request))
