"""The form by which a page, the API or a command says which records a job is to work on."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from django import forms
from django.core.files.base import ContentFile

from accounts.models import User
from catalog.forms import QueryField, SavedSearchField, search_for, search_summary, search_terms
from catalog.keys import AUTHORITY, BIB
from catalog.search.choosing import Choice, first_ids, has_records
from catalog.search.keywords import DELETED, EITHER, SUPPRESSED
from catalog.search.lists.id_lists import WITH_THOUSANDS_SEPARATORS
from catalog.search.lists.resolving import ID_KINDS, Resolver
from catalog.search.lists.uuids import as_uuid
from catalog.search.models import NOUNS, SavedSearch
from common.errors import InputError
from jobs import uploads

LINES_PREVIEWED = 200
SOURCES = {
    "ids": "A list of IDs",
    "all": "The whole catalogue",
    "search": "A query or saved search",
    "import": "The records of an import",
}


class ChoiceForm(forms.Form):
    """Draw it with search/choice.html, in a multipart form."""

    source = forms.ChoiceField(label="Which records", choices=SOURCES, widget=forms.RadioSelect)
    id_file = forms.FileField(
        label="ID file",
        required=False,
        help_text="CSV, text or .xlsx, with a UUID, control number, LCCN, ISBN, ISSN or OCLC number on each row. "
        "A header and other columns are fine.",
    )
    ids = forms.CharField(
        label="Or paste the IDs", required=False, widget=forms.Textarea({"rows": 5, "spellcheck": "false"})
    )
    id_kind = forms.ChoiceField(label="The IDs are", required=False, choices=ID_KINDS)
    search = forms.CharField(required=False, widget=forms.HiddenInput)
    query = QueryField(required=False)
    saved = SavedSearchField(label="Saved search")
    import_job = forms.IntegerField(required=False, min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput)
    record_type = forms.ChoiceField(
        label="Records", required=False, choices={"": "Bibs and authorities", BIB: "Bibs", AUTHORITY: "Authorities"}
    )
    include_deleted = forms.BooleanField(label="Include deleted records", required=False)
    include_suppressed = forms.BooleanField(label="Include suppressed records", required=False)

    def __init__(self, *args: Any, id_path: Path | None = None, needs_ids: bool = True, **options: Any) -> None:
        """A command gives its ID file as `id_path`. A preview does without one."""
        super().__init__(*args, **options)
        self._id_path, self._needs_ids = id_path, needs_ids

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        match given["source"]:
            case "ids" if given["id_file"] and given["ids"]:
                self.add_error("ids", "Choose a file or paste IDs, not both.")
            case "ids" if self._needs_ids and not (given["id_file"] or given["ids"] or self._id_path):
                self.add_error("id_file", "Choose a file, or paste some IDs.")
            case "search":
                self._clean_search()
            case "import" if not has_records(given["import_job"] or 0):
                self.add_error(None, "That job has no records.")

    def _clean_search(self) -> None:
        given = self.cleaned_data
        terms = search_terms(given["search"]) | {name: given[name] for name in ("query", "saved") if given[name]}
        is_from_a_search_page = self.data.get("search") is not None and not (given["query"] or given["saved"])
        if is_from_a_search_page and not given["record_type"]:
            self.add_error("record_type", "A search is of bibs or of authorities.")
            return
        if not (terms or is_from_a_search_page):
            self.add_error("query", "Write a query, or choose a saved search.")
            return
        try:
            if "saved" in terms:
                saved = SavedSearch.named(terms["saved"])
                terms["saved"], given["record_type"] = str(saved.pk), given["record_type"] or saved.record_type
            given["record_type"] = given["record_type"] or BIB
            search_for(given["record_type"], terms)  # First as typed, so that an error's position is right.
            if not terms.get("status") and (given["query"] or given["saved"]):
                terms |= self.status_terms(terms.get("query"))
        except InputError as error:
            self.add_error(None, f"The search is not valid. {error}")
        given["terms"] = terms

    def status_terms(self, query: str | None) -> dict[str, str]:
        """The terms that widen a typed or saved search to the deleted or suppressed records that were ticked."""
        deleted = self.cleaned_data["include_deleted"]
        if deleted == self.cleaned_data["include_suppressed"]:
            return {"status": EITHER} if deleted else {}
        condition = f'status != "{SUPPRESSED if deleted else DELETED}"'
        return {"query": f"({query}) and {condition}" if query else condition}

    @property
    def search_in_words(self) -> str:
        """What a search page handed over."""
        return search_summary(search_terms(self["search"].value() or ""))

    @property
    def given(self) -> Mapping[str, Any]:
        return self.data if self.is_bound else self.initial

    def pasted_lines(self) -> list[str]:
        return _lines(self.cleaned_data["ids"])

    def first_ids(self, most: int) -> list[int]:
        """The first of the chosen records, for a preview. An ID file gives none, since it is not sent yet."""
        given = self.cleaned_data
        if given["source"] != "ids":
            return first_ids(self.choice(None), most)
        resolver = Resolver(given["record_type"], given["id_kind"], given["include_deleted"])
        found, _ = resolver.resolve([line.strip() for line in self.pasted_lines()[:LINES_PREVIEWED]], "")
        return [*dict.fromkeys(filter(None, found.tolist()))][:most]

    @property
    def noun(self) -> str:
        return NOUNS.get(self["record_type"].value(), "records")

    def choice(self, user: User | None) -> Choice:
        """The job's parameters. An ID list is stored as an upload on the way."""
        given = self.cleaned_data
        params: Choice = {
            "source": given["source"],
            "record_type": given["record_type"],
            "include_deleted": given["include_deleted"] and given["source"] != "search",
        }
        if given["include_suppressed"] and given["source"] in ("all", "import"):
            params["include_suppressed"] = True
        match given["source"]:
            case "ids":
                pasted = ContentFile("\n".join(self.pasted_lines()).encode(errors="replace"), name="a pasted list")
                upload = uploads.store(self._id_path or given["id_file"] or pasted, user)
                params |= {"upload": upload.pk, "upload_name": upload.name, "upload_size": upload.size}
                params["id_kind"] = given["id_kind"]
            case "search":
                params["search"] = given["terms"]
            case "import":
                params["import_job"] = given["import_job"]
        return params


def _lines(text: str) -> list[str]:
    if "\n" in text or WITH_THOUSANDS_SEPARATORS.fullmatch(text):
        return text.split("\n")
    words = text.split()  # a list typed across one line; an LCCN may hold spaces
    return words if all(map(as_uuid, words)) else re.split("[,;\t]", text)
