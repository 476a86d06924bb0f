"""The field picker of the titles' export, with a record's fields in it."""

from typing import Any

from django import forms

from catalog.keys import AUTHORITY, BIB
from common.errors import InputError
from exports.eholdings.fields import Group
from exports.eholdings.forms import Choice, FieldSetForm, PickerForm, picker_data
from exports.marc.columns import FACTS, MAPPED, STANDARD, parse_columns
from exports.marc.models import RecordFieldSet

PLACES = "marc_fields"
GROUPS = (
    Group("record_fields", "Record", "Its UUIDs, type, status and date changed.", FACTS, False),
    Group("bib_fields", "Bib fields", "As a bib’s page shows them.", MAPPED[BIB], False),
    Group("authority_fields", "Authority fields", "As an authority’s page shows them.", MAPPED[AUTHORITY], False),
)


class ColumnsForm(PickerForm):
    field_groups = GROUPS
    field_sets = RecordFieldSet
    namespace = "marc_exports"

    marc_fields = forms.CharField(
        label="MARC fields",
        required=False,
        help_text="Further columns, with commas between them: 245$a, 650$ax, 949, 008/35-37.",
    )

    @classmethod
    def data_for(cls, choices: dict[str, Any], record_type: str = BIB) -> dict[str, Any]:
        standard = [key for key in STANDARD[record_type] if key not in FACTS]
        choices = choices or {"record_fields": ["uuid"], f"{record_type}_fields": standard}
        return picker_data(choices, GROUPS) | {PLACES: ", ".join(choices.get(PLACES, ()))}

    def clean_marc_fields(self) -> list[str]:
        try:
            return parse_columns(self.cleaned_data[PLACES])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def choices(self) -> dict[str, Choice]:
        return super().choices() | {PLACES: self.cleaned_data[PLACES]}

    def check_not_empty(self) -> None:
        if not self.columns():
            raise forms.ValidationError("Choose at least one field.")

    def columns(self) -> list[str]:
        chosen = self.choices()
        keys = [key for each in GROUPS for key in (each.choices if chosen[each.name] == "all" else chosen[each.name])]
        return list(dict.fromkeys([*keys, *chosen[PLACES]]))


class RecordFieldSetForm(ColumnsForm, FieldSetForm):
    pass
