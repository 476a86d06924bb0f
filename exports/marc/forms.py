"""The forms that the pages, the API and the command all validate with."""

from django import forms

from accounts.models import User
from catalog.marc.formats import FORMATS, MARC
from catalog.search.forms import ChoiceForm
from common.editing import Editing
from common.errors import InputError
from exports.marc.dropping import parse_tags
from exports.marc.models import ExportProfile
from exports.marc.params import ExportParams
from exports.marc.profiles import rules_of


class ExportForm(ChoiceForm):
    format = forms.ChoiceField(required=False, choices={name: each.label for name, each in FORMATS.items()})
    profile = forms.ModelChoiceField(
        ExportProfile.objects.all(),
        label="Export profile",
        required=False,
        empty_label="None: every field, as stored",
        to_field_name="name",
        error_messages={"invalid_choice": "There is no export profile of this name."},
    )

    def params(self, user: User | None) -> ExportParams:
        """The job's parameters. An ID list is stored as an upload on the way."""
        given = self.cleaned_data
        rules = rules_of(given["profile"] or ExportProfile())
        return {**self.choice(user), **rules, "format": given["format"] or MARC.name}


class ProfileForm(Editing, forms.ModelForm[ExportProfile]):
    class Meta:
        model = ExportProfile
        fields = ["name", "dropped_tags", "drop_identifiers"]

    def clean_dropped_tags(self) -> str:
        try:
            return ", ".join(parse_tags(self.cleaned_data["dropped_tags"]))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
