from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema
from pydantic import ConfigDict

from accounts.roles import Role, api_requires, user_of
from common.api import valid
from exports.eholdings.fields import GROUPS
from exports.eholdings.formats import DEFAULT_FORMAT, FORMATS
from exports.eholdings.forms import MOST_PACKAGES, Choice, FieldSetForm, picker_data, scripted_form
from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.models import AbstractFieldSet, FieldSet
from exports.eholdings.preview import Preview, preview_of
from exports.eholdings.selection import Selection
from jobs.api import JobOut
from jobs.models import Job
from jobs.submit import submit

router = Router(tags=["eHoldings export"])


class Choices(Schema):
    """Each is `"all"` or a list of keys. With none given, all but the KBART columns go out."""

    model_config = ConfigDict(extra="forbid")

    package_fields: Choice | None = None
    title_fields: Choice | None = None
    additional_fields: Choice | None = None
    kbart_fields: Choice | None = None


class Contents(Schema):
    as_supplied: bool = Field(False, description="For KBART and MARC: every title as its source lists it.")
    proxied: bool = Field(False, description="For KBART and MARC: each address through its title's proxy.")


class ExportIn(Choices, Contents):
    packages: list[int | str] = Field([], description="Ids or names.", max_length=MOST_PACKAGES)
    all_packages: bool = Field(False, description="In place of `packages`.")
    holding: int | None = Field(None, description="The id of one title in a package, in place of `packages`.")
    search: str = Field("", description="A title search, such as `q=biology&type=journal`.")
    format: str = Field(DEFAULT_FORMAT, description=", ".join(FORMATS))
    one_file: bool = Field(False, description="For KBART and MARC: the named packages in one file.")
    field_set: str = Field("", description="The name of a saved field set.")

    def selection(self) -> Selection:
        return valid(scripted_form(map(str, self.packages), self.dict())).selection()


class FieldSetIn(Choices):
    name: str


class FieldSetOut(Schema):
    id: int
    name: str
    choices: dict[str, Choice]


@router.post("/exports/eholdings", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def export_packages(request: HttpRequest, export: ExportIn) -> Job:
    return submit(ExportHoldings, export.selection().params(), user_of(request))


@router.post("/exports/eholdings/preview", response=Preview)
@api_requires(Role.LIBRARIAN)
def preview_export(request: HttpRequest, export: ExportIn) -> Preview:
    """How much the export would write, and its first rows."""
    return preview_of(export.selection())


@router.get("/exports/eholdings/fields", response=dict[str, dict[str, str]])
@api_requires(Role.STAFF)
def list_export_fields(request: HttpRequest) -> dict[str, Any]:
    """For each group, the heading of each key."""
    return {group.name: group.choices for group in GROUPS}


@router.get("/exports/eholdings/field-sets", response=list[FieldSetOut])
@api_requires(Role.STAFF)
def list_field_sets(request: HttpRequest) -> QuerySet[FieldSet]:
    return FieldSet.objects.all()


@router.post("/exports/eholdings/field-sets", response=FieldSetOut)
@api_requires(Role.LIBRARIAN)
def save_field_set(request: HttpRequest, field_set: FieldSetIn) -> AbstractFieldSet:
    """Replaces any field set of that name."""
    return valid(FieldSetForm({"name": field_set.name} | picker_data(field_set.dict()))).save(user_of(request))


@router.delete("/exports/eholdings/field-sets/{int:field_set_id}", response={204: None})
@api_requires(Role.LIBRARIAN)
def delete_field_set(request: HttpRequest, field_set_id: int) -> None:
    get_object_or_404(FieldSet, pk=field_set_id).delete()
