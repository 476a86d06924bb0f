"""The forms that the pages, the API and the command all validate with."""

import re
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.base import ContentFile
from django.http import QueryDict

from accounts.models import User
from catalog.forms import SearchForm, search_for
from catalog.keys import AUTHORITY, BIB
from catalog.marc.formats import FORMATS, MARC
from catalog.marc.record import plain_text
from common.editing import Editing
from common.errors import InputError
from exports.marc.dropping import parse_tags
from exports.marc.models import ExportProfile
from exports.marc.params import ExportParams
from exports.marc.profiles import rules_of
from exports.marc.resolving import ID_KINDS
from exports.marc.selection import has_records
from exports.marc.uuids import as_uuid
from jobs import uploads

SOURCES = {
    "ids": "A list of IDs",
    "all": "The whole catalogue",
    "search": "The results of a search",
    "import": "The records of an import",
}


class ExportForm(forms.Form):
    source = forms.ChoiceField(label="Export", choices=SOURCES, widget=forms.RadioSelect)
    id_file = forms.FileField(
        label="ID file",
        required=False,
        help_text="CSV, text or .xlsx, with a UUID, control number or LCCN on each row. "
        "A header and other columns are fine.",
    )
    ids = forms.CharField(
        label="Or paste the IDs", required=False, widget=forms.Textarea({"rows": 5, "spellcheck": "false"})
    )
    id_kind = forms.ChoiceField(label="The IDs are", required=False, choices=ID_KINDS)
    search = forms.CharField(required=False, widget=forms.HiddenInput)
    import_job = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)
    record_type = forms.ChoiceField(
        label="Records", required=False, choices={"": "Bibs and authorities", BIB: "Bibs", AUTHORITY: "Authorities"}
    )
    include_deleted = forms.BooleanField(label="Include deleted records", required=False)
    format = forms.ChoiceField(required=False, choices={name: each.label for name, each in FORMATS.items()})
    profile = forms.ModelChoiceField(
        ExportProfile.objects.all(),
        label="Export profile",
        required=False,
        empty_label="None: every field, as stored",
        to_field_name="name",
        error_messages={"invalid_choice": "There is no export profile of this name."},
    )

    def __init__(self, *args: Any, id_path: Path | None = None, **options: Any) -> None:
        """A command gives its ID file as `id_path`."""
        super().__init__(*args, **options)
        self._id_path = id_path

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        match given["source"]:
            case "ids" if given["id_file"] and given["ids"]:
                self.add_error("ids", "Choose a file or paste IDs, not both.")
            case "ids" if not (given["id_file"] or given["ids"] or self._id_path):
                self.add_error("id_file", "Choose a file, or paste some IDs.")
            case "search" if not given["record_type"]:
                self.add_error("record_type", "A search is of bibs or of authorities.")
            case "search":
                try:
                    search_for(given["record_type"], QueryDict(given["search"]))
                except InputError as error:
                    self.add_error(None, f"The search is not valid. {error}")
            case "import" if not has_records(given["import_job"] or 0):
                self.add_error(None, "That job has no records to export.")

    def params(self, user: User | None) -> ExportParams:
        """The job's parameters. An ID list is stored as an upload on the way."""
        given = self.cleaned_data
        params: ExportParams = {
            "source": given["source"],
            "record_type": given["record_type"],
            "include_deleted": given["include_deleted"] and given["source"] != "search",
            "format": given["format"] or MARC.name,
            **rules_of(given["profile"] or ExportProfile()),  # type: ignore[typeddict-item]  # It has no source's keys.
        }
        match given["source"]:
            case "ids":
                upload = uploads.store(self._id_path or given["id_file"] or _pasted(given["ids"]), user)
                params |= {"upload": upload.pk, "upload_name": upload.name, "upload_size": upload.size}
                params["id_kind"] = given["id_kind"]
            case "search":
                params["search"] = search_terms(given["search"])
            case "import":
                params["import_job"] = given["import_job"]
        return params


def search_terms(query_string: str) -> dict[str, str]:
    """The part of a list page's query string that says what to find, without its paging."""
    query = QueryDict(query_string).dict()
    return {name: plain_text(str(query[name])) for name in SearchForm.base_fields if query.get(name)}


def _pasted(text: str) -> ContentFile[bytes]:
    if "\n" not in text:  # a list typed across one line; an LCCN may hold spaces
        words = text.split()
        text = "\n".join(words if all(map(as_uuid, words)) else re.split("[,;\t]", text))
    return ContentFile(text.encode(errors="replace"), name="a pasted list")


class ProfileForm(Editing, forms.ModelForm[ExportProfile]):
    class Meta:
        model = ExportProfile
        fields = ["name", "dropped_tags", "drop_identifiers"]

    def clean_dropped_tags(self) -> str:
        try:
            return ", ".join(parse_tags(self.cleaned_data["dropped_tags"]))
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
