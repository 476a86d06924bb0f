"""The query strings of the search and browse pages, which the API, exports and streams share."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django import forms
from django.http import QueryDict

from catalog.headings import AUTHORISED, HEADING_TYPES, SEE_ALSO, SEE_FROM
from catalog.keys import AUTHORITY
from catalog.marc.record import plain_text
from catalog.search.browse import Browse, Place, Stretch
from catalog.search.keywords import DELETED, EITHER, LIVE, SCOPES, SUPPRESSED, Search
from catalog.search.models import NOUNS, SavedSearch
from catalog.search.results import Results, checked
from catalog.source_files import SOURCE_FILES
from common.errors import InputError

LONGEST_SEARCH = 500
REFERENCES = {"see-from": AUTHORISED + SEE_FROM, "none": AUTHORISED, "all": AUTHORISED + SEE_FROM + SEE_ALSO}


class TypedText(forms.CharField):
    def __init__(self, label: str) -> None:
        widget = forms.SearchInput({"dir": "auto"})
        super().__init__(label=label, required=False, max_length=LONGEST_SEARCH, widget=widget)

    def to_python(self, value: Any) -> str:
        return plain_text(super().to_python(value) or "").strip()


class QueryField(forms.CharField):
    widget = forms.Textarea({"rows": 2, "spellcheck": "false", "autocapitalize": "off", "class": "query"})

    def to_python(self, value: Any) -> str:
        return plain_text(super().to_python(value) or "").strip()


class SavedSearchField(forms.CharField):
    """Takes an id or a name, and offers every saved search."""

    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False, widget=forms.Select(choices=self._choices))  # type: ignore[arg-type]

    @staticmethod
    def _choices() -> list[tuple[object, str]]:
        return [("", "None"), *((each.pk, f"{each} ({NOUNS[each.record_type]})") for each in SavedSearch.objects.all())]


def _heading_type_field() -> forms.ChoiceField:
    return forms.ChoiceField(required=False, choices={"": "Any", **HEADING_TYPES})


class SearchForm(forms.Form):
    q = TypedText("Search for")
    scope = forms.ChoiceField(label="Search in", required=False)
    heading_type = _heading_type_field()
    source_file = forms.ChoiceField(
        required=False, choices={"": "Any"} | {code: source.label for code, source in SOURCE_FILES.items()}
    )
    status = forms.ChoiceField(
        required=False,
        choices={LIVE: "Live", SUPPRESSED: "Suppressed", DELETED: "Deleted", EITHER: "Any"},
    )
    query = QueryField(required=False)
    saved = SavedSearchField(label="Saved search")

    def __init__(self, record_type: str, data: Mapping[str, Any]) -> None:
        super().__init__(data)
        self.record_type = record_type
        scopes = {name: scope.label for name, scope in SCOPES[record_type].items()}
        self.fields["scope"] = forms.ChoiceField(label="Search in", required=False, choices=scopes)
        if record_type != AUTHORITY:
            del self.fields["heading_type"], self.fields["source_file"]

    def clean_query(self) -> str:
        text: str = self.cleaned_data["query"]
        try:
            if text:
                checked(text, self.record_type)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return text

    def clean_saved(self) -> SavedSearch | None:
        if not self.cleaned_data["saved"]:
            return None
        try:
            saved = SavedSearch.named(self.cleaned_data["saved"])
            if saved.record_type != self.record_type:
                raise InputError(f"“{saved}” is a search of {NOUNS[saved.record_type]}.")
            checked(saved.query, self.record_type)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return saved

    def search(self) -> Results:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        query, saved = given.pop("query", ""), given.pop("saved", None)
        return Results(Search(self.record_type, given.pop("q", ""), **given), query, saved)


def search_for(record_type: str, query: Mapping[str, Any]) -> Results:
    """The search that a list page's query string describes. Other parameters are ignored."""
    form = SearchForm(record_type, query)
    if not form.is_valid():
        raise InputError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.search()


def search_terms(query_string: str) -> dict[str, str]:
    """The part of a list page's query string that says what to find, without its paging."""
    query = QueryDict(query_string).dict()
    return {name: plain_text(str(query[name])) for name in SearchForm.base_fields if query.get(name)}


def search_summary(terms: Mapping[str, str]) -> str:
    given = [each for each in terms.items() if each not in (("scope", "keyword"), ("status", LIVE))]
    shown = {name: f"{name.replace('_', ' ')}: {value}" for name, value in given}
    shown |= {name: form.format(terms[name]) for name, form in (("q", "“{}”"), ("query", "{}")) if name in terms}
    if "saved" in terms:
        with suppress(InputError):
            shown["saved"] = f"the saved search “{SavedSearch.named(terms['saved'])}”"
    return ", ".join(shown.values())


class PlaceField(forms.CharField):
    widget = forms.HiddenInput

    def clean(self, value: Any) -> Place | None:
        text = super().clean(value)
        try:
            return Place.parse(text) if text else None
        except ValueError:
            raise forms.ValidationError("This is not a place in the list.") from None


class BrowseForm(forms.Form):
    q = TypedText("Start at")
    heading_type = _heading_type_field()
    references = forms.ChoiceField(
        required=False, choices={"see-from": "See from", "all": "See from and see also", "none": "None"}
    )
    after = PlaceField(required=False)
    before = PlaceField(required=False)

    def stretch(self, size: int) -> Stretch:
        given = self.cleaned_data
        browse = Browse(given["heading_type"], REFERENCES[given["references"] or "see-from"])
        if given["after"]:
            return browse.after(given["after"], size)
        if given["before"]:
            return browse.before(given["before"], size)
        return browse.around(given["q"], size)
