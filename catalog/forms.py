"""The query strings of the search and browse pages, which the API, exports and streams share."""

from collections.abc import Mapping
from typing import Any

from django import forms

from catalog import search
from catalog.headings import AUTHORISED, HEADING_TYPES, SEE_ALSO, SEE_FROM
from catalog.keys import AUTHORITY
from catalog.marc.record import plain_text
from catalog.search.browse import Browse, Place, Stretch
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
        choices={search.LIVE: "Live", search.DELETED: "Deleted", search.EITHER: "Live or deleted"},
    )

    def __init__(self, record_type: str, data: Mapping[str, Any]) -> None:
        super().__init__(data)
        self.record_type = record_type
        scopes = {name: scope.label for name, scope in search.SCOPES[record_type].items()}
        self.fields["scope"] = forms.ChoiceField(label="Search in", required=False, choices=scopes)
        if record_type != AUTHORITY:
            del self.fields["heading_type"], self.fields["source_file"]

    def search(self) -> search.Search:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        return search.Search(self.record_type, given.pop("q", ""), **given)


def search_for(record_type: str, query: Mapping[str, Any]) -> search.Search:
    """The search that a list page's query string describes. Other parameters are ignored."""
    form = SearchForm(record_type, query)
    if not form.is_valid():
        raise InputError(" ".join(f"{name}: {errors[0]}" for name, errors in form.errors.items()))
    return form.search()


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
