"""The forms that the pages, the API and the command all validate with."""

from functools import cached_property
from typing import cast

from django import forms

from accounts.models import User
from catalog.edits.rules.forms import RulesField
from catalog.keys import AUTHORITY, BIB
from catalog.marc.formats import FORMATS, MARC
from catalog.search.forms import ChoiceForm
from common.editing import Editing
from common.errors import InputError
from common.forms import problems
from exports.marc.columns import TABLE_FORMATS, parse_columns, standard_columns
from exports.marc.dropping import parse_tags
from exports.marc.models import ExportProfile
from exports.marc.params import ExportParams, ProfileParams
from exports.marc.picker import ColumnsForm
from exports.marc.profiles import rules_of

FORMAT_LABELS = {name: each.label for name, each in FORMATS.items()} | TABLE_FORMATS


class ExportForm(ChoiceForm):
    format = forms.ChoiceField(required=False, choices=FORMAT_LABELS)
    columns = forms.CharField(required=False)
    profile = forms.ModelChoiceField(
        ExportProfile.objects.all(),
        label="Export profile",
        required=False,
        empty_label="None: every field, as stored",
        to_field_name="name",
        error_messages={"invalid_choice": "There is no export profile of this name."},
    )

    @cached_property
    def picker(self) -> ColumnsForm:
        """The page chooses columns with it. A script names them in `columns`."""
        if "record_fields_scope" in self.data:
            return ColumnsForm(self.data)
        record_type = AUTHORITY if self["record_type"].value() == AUTHORITY else BIB
        return ColumnsForm(initial=ColumnsForm.data_for({}, record_type))

    def clean_columns(self) -> list[str]:
        try:
            return parse_columns(self.cleaned_data["columns"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if self.errors:
            return
        if given["format"] not in TABLE_FORMATS:
            if given["columns"]:
                self.add_error("columns", "Only CSV and Excel have columns.")
        elif not self.picker.is_bound:
            given["columns"] = given["columns"] or standard_columns(given["record_type"])
        elif self.picker.is_valid():
            given["columns"] = self.picker.columns()
        else:
            self.add_error(None, " ".join(problems(self.picker)))

    def rules(self) -> ProfileParams:
        return rules_of(self.cleaned_data["profile"] or ExportProfile())

    def params(self, user: User | None) -> ExportParams:
        """The job's parameters. An ID list is stored as an upload on the way."""
        given = self.cleaned_data
        params = cast(ExportParams, {**self.choice(user), **self.rules(), "format": given["format"] or MARC.name})
        if given["columns"]:
            params["columns"] = given["columns"]
        return params


class ProfileForm(Editing, forms.ModelForm[ExportProfile]):
    rules = RulesField(label="Rules on the way out, before any field is left out")

    class Meta:
        model = ExportProfile
        fields = ["name", "dropped_tags", "drop_identifiers", "rules"]

    def clean_dropped_tags(self) -> str:
        try:
            return ", ".join(parse_tags(self.cleaned_data["dropped_tags"]))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
