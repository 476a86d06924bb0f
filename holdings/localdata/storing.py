"""Reading and writing the local data of a batch's holdings, or of a package."""

from typing import Any

from django.db.models import F

from holdings import annotating
from holdings.effective import CUSTOM_EMBARGO, EFFECTIVE
from holdings.localdata.columns import OF_PACKAGES, OF_TITLES
from holdings.localdata.edits import Edit, Stored
from holdings.models import Holding, LocalData, Note, Package
from holdings.versions import change_package

_FIELDS = [column.field for column in OF_TITLES]
_IN_FORCE: dict[str, Any] = {**EFFECTIVE, "custom_embargo": CUSTOM_EMBARGO, "tags": F("local__tags")}


def of_holdings(ids: set[int]) -> dict[int, Stored]:
    rows = Holding.objects.filter(pk__in=ids).values_list("pk", *(_IN_FORCE[field] for field in _FIELDS))
    stored = {pk: Stored(_unless_empty(dict(zip(_FIELDS, values, strict=True))), set()) for pk, *values in rows}
    for local in LocalData.objects.filter(pk__in=ids):
        own = {field: value for field in _FIELDS if (value := getattr(local, field)) not in (None, [])}
        stored[local.pk].in_force |= own
        stored[local.pk].own = set(own)
    for note in Note.objects.filter(holding__in=ids):
        stored[note.holding_id or 0].notes.append(note)
    return stored


def of_package(package: Package) -> Stored:
    values = _unless_empty({column.field: getattr(package, column.field) for column in OF_PACKAGES})
    own = {field for field in ("tags", "custom_coverage") if values[field]}
    return Stored(values, own, list(package.note_set.all()))


def _unless_empty(values: dict[str, Any]) -> dict[str, Any]:
    return {field: None if value in ("", []) else value for field, value in values.items()}


def save_holdings(edits: dict[int, Edit], author: str) -> None:
    for pk, edit in edits.items():
        for note in edit.notes:
            note.holding_id = pk
    annotating.customise_many({pk: edit.values for pk, edit in edits.items()})
    annotating.save_notes([note for edit in edits.values() for note in edit.notes], author)


def save_package(package: Package, edit: Edit, author: str) -> None:
    values: dict[str, Any] = {field: "" if value is None else value for field, value in edit.values.items()}
    if "tags" in values:
        annotating.tag_packages([package.pk], add=values.pop("tags"), remove=package.tags)
    if "hidden" in values:
        values["hidden_reason"] = ""
    change_package(package, **values)
    for note in edit.notes:
        note.package = package
    annotating.save_notes(edit.notes, author)
