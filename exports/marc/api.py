from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Form, Query, Router, Schema, UploadedFile

from accounts import audit
from accounts.roles import Role, api_requires, user_of
from catalog.edits.rules import Rules
from common.api import Listing, Paging, listing, valid
from exports.marc.forms import ExportForm, ProfileForm
from exports.marc.jobs import ExportMarc
from exports.marc.models import ExportProfile
from jobs.api import JobOut
from jobs.models import Job
from jobs.submit import submit

router = Router(tags=["MARC export"])


class MarcExportOptions(Schema):
    record_type: str = Field("", description="`bib`, `authority`, or empty for both.")
    format: str = Field("marc", description="`marc`, `marcxml`, `json`, `mrk`, `csv` or `xlsx`.")
    columns: str = Field("", description="For `csv` and `xlsx`, such as `title, isbn, 856$u`.")
    include_deleted: bool = False
    include_suppressed: bool = False
    profile: str = Field("", description="The name of an export profile.")
    id_kind: str = Field("", description="`uuid`, `control_number`, `lccn`, `isbn`, `issn`, `oclc`, or empty for any.")


class MarcExportIn(MarcExportOptions):
    source: str = Field(description="`ids`, `all`, `search` or `import`.")
    ids: list[str] = Field([], description="For `ids`. Send a long list as a file instead.")
    search: str = Field("", description="For `search`: a search page's query string, such as `q=jazz`.")
    query: str = Field("", description="For `search`: a query, such as `856$u contains ezproxy`.")
    saved: str = Field("", description="For `search`: the name or id of a saved search.")
    import_job: int | None = Field(None, description="For `import`.")


class ExportProfileIn(Schema):
    name: str
    dropped_tags: str = Field("", description="Such as `590, 9XX`.")
    drop_identifiers: bool = Field(False, description="Leave out 999 ff.")
    rules: Rules = ()


class ExportProfileOut(ExportProfileIn):
    id: int


def _submit(request: HttpRequest, form: ExportForm) -> Job:
    user = user_of(request)
    return submit(ExportMarc, valid(form).params(user), user)


@router.post("/marc-exports", response={202: JobOut})
@api_requires(ExportMarc.role)
def export_marc(request: HttpRequest, export: MarcExportIn) -> Job:
    return _submit(request, ExportForm(export.dict() | {"ids": "\n".join(export.ids)}))


@router.post("/marc-exports/id-file", response={202: JobOut})
@api_requires(ExportMarc.role)
def export_marc_by_id_file(request: HttpRequest, options: Form[MarcExportOptions], id_file: File[UploadedFile]) -> Job:
    return _submit(request, ExportForm(options.dict() | {"source": "ids"}, request.FILES))


@router.get("/marc-export-profiles", response=Listing[ExportProfileOut])
@api_requires(Role.LIBRARIAN)
def list_export_profiles(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(ExportProfile.objects.all(), ["name", "id"], paging)


def _save(request: HttpRequest, form: ProfileForm) -> ExportProfile:
    valid(form)
    changes = audit.changes_in(form) if form.instance.pk else []
    profile = form.save()
    audit.record(user_of(request), "Saved export profile", profile, changes)
    return profile


@router.post("/marc-export-profiles", response={201: ExportProfileOut})
@api_requires(Role.LIBRARIAN)
def create_export_profile(request: HttpRequest, profile: ExportProfileIn) -> ExportProfile:
    return _save(request, ProfileForm(profile.dict()))


@router.put("/marc-export-profiles/{int:profile_id}", response=ExportProfileOut)
@api_requires(Role.LIBRARIAN)
def update_export_profile(request: HttpRequest, profile_id: int, profile: ExportProfileIn) -> ExportProfile:
    return _save(request, ProfileForm(profile.dict(), instance=get_object_or_404(ExportProfile, pk=profile_id)))


@router.delete("/marc-export-profiles/{int:profile_id}", response={204: None})
@api_requires(Role.LIBRARIAN)
def delete_export_profile(request: HttpRequest, profile_id: int) -> None:
    profile = get_object_or_404(ExportProfile, pk=profile_id)
    profile.delete()
    audit.record(user_of(request), "Deleted export profile", profile)
