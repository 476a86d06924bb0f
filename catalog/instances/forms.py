"""The instance form. It gathers what was typed; `schema.InstanceData` says whether that is right."""

from functools import cached_property
from typing import Any

from django import forms
from django.http import QueryDict
from pydantic import ValidationError

from catalog.instances import numbers, schema
from catalog.keys import BIB
from catalog.search.keywords import Search


def _text(label: str | None = None, help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False)


def _choice(names: list[str], label: str = "Type") -> forms.ChoiceField:
    choices = [(name, name[:1].upper() + name[1:] or "Not given") for name in sorted(names)]
    return forms.ChoiceField(label=label, choices=choices, required=False)


class TextList(forms.CharField):
    """A list typed in one box: a line for each item, or commas between short ones."""

    def __init__(self, label: str, help_text: str = "", *, commas: bool = False) -> None:
        self.commas = commas
        widget = forms.TextInput() if commas else forms.Textarea({"rows": 2})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return (", " if self.commas else "\n").join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        text = super().clean(value)
        items = text.replace(";", ",").split(",") if self.commas else text.split("\n")
        return [item.strip() for item in items if item.strip()]


class DescriptionForm(forms.Form):
    title = forms.CharField()
    hrid = _text("Control number", "Leave it empty to have one made up.")
    mode_of_issuance = _choice(schema.MODES_OF_ISSUANCE, "Mode of issuance")
    resource_type = _text(help_text="Such as text, or performed music.")
    languages = TextList("Languages", "Three-letter codes, such as eng, fre.", commas=True)
    subjects = TextList("Subjects")
    series = TextList("Series")
    editions = TextList("Editions")
    physical_descriptions = TextList("Physical descriptions")
    formats = TextList("Formats", "Such as computer -- online resource.")
    publication_frequency = TextList("Frequency")
    publication_range = TextList("Dates of publication")
    nature_of_content = TextList("Nature of content")
    suppressed = forms.BooleanField(label="Suppress from discovery", required=False)
    deleted = forms.BooleanField(label="Deleted: leave it out of searches and exports", required=False)


class Row(forms.Form):
    def item(self) -> dict[str, Any] | None:
        """None when nothing is typed in the row, which is how one is removed."""
        given = {name: value for name, value in self.cleaned_data.items() if value}
        return given if any(isinstance(self.fields[name], forms.CharField) for name in given) else None


class ContributorRow(Row):
    name = _text()
    type = _choice(schema.NAME_TYPES)
    primary = forms.BooleanField(required=False)

    type.initial = "Personal name"


class IdentifierRow(Row):
    value = _text("Identifier")
    type = _choice(schema.IDENTIFIER_TYPES)

    type.initial = "ISBN"


class PublicationRow(Row):
    publisher = _text()
    place = _text()
    date = _text()


class AlternativeTitleRow(Row):
    title = _text("Alternative title")
    type = _choice(schema.TITLE_TYPES)

    type.initial = "Variant title"


class NoteRow(Row):
    note = _text()
    staff_only = forms.BooleanField(required=False)


class LinkRow(Row):
    uri = _text("Address")
    type = _choice(schema.LINK_TYPES, "Relationship")
    link_text = _text()
    materials = _text()
    public_note = _text()


class RelatedTitleRow(Row):
    uuid = _text("Linked record", "Any identifier of a bib in the catalogue.")
    title = _text("Or its title")
    issns = TextList("ISSN", commas=True)
    isbns = TextList("ISBN", commas=True)
    control_number = _text()

    def clean_uuid(self) -> str:
        typed: str = self.cleaned_data["uuid"]
        if not typed or typed == self.initial.get("uuid"):
            return typed
        found = Search(BIB, typed[:500], "identifier").records().values_list("uuid", flat=True)[:2]
        if len(found) != 1:
            problem = "Several bibs have this identifier. Give the UUID." if found else "No bib has this identifier."
            raise forms.ValidationError(problem)
        return str(found[0])


ROWS = {
    "contributors": ("Contributors", "a contributor", ContributorRow),
    "identifiers": ("Identifiers", "an identifier", IdentifierRow),
    "publication": ("Publication", "a publisher", PublicationRow),
    "preceding_titles": ("Preceding titles", "a preceding title", RelatedTitleRow),
    "succeeding_titles": ("Succeeding titles", "a succeeding title", RelatedTitleRow),
    "alternative_titles": ("Alternative titles", "an alternative title", AlternativeTitleRow),
    "links": ("Links", "a link", LinkRow),
    "notes": ("Notes", "a note", NoteRow),
}


class InstanceForm:
    def __init__(self, typed: QueryDict | None, stored: dict[str, Any]) -> None:
        self.description = DescriptionForm(typed, initial=stored)
        self.formsets = {
            name: forms.formset_factory(row, extra=0 if stored.get(name) else 1, max_num=schema.MOST_ITEMS)(
                typed, initial=stored.get(name), prefix=name
            )
            for name, (_, _, row) in ROWS.items()
        }

    @cached_property
    def sections(self) -> list[tuple[str, str, Any]]:
        return [(heading, noun, self.formsets[name]) for name, (heading, noun, _) in ROWS.items()]

    def data(self) -> schema.InstanceData | None:
        """None when there are mistakes, which the fields then show."""
        if not all([self.description.is_valid(), *(each.is_valid() for each in self.formsets.values())]):
            return None
        rows = {name: [row for row in formset if row.item()] for name, formset in self.formsets.items()}
        items = {name: [row.item() for row in rows[name]] for name in rows}
        try:
            data = schema.InstanceData.model_validate(self.description.cleaned_data | items)
        except ValidationError as error:
            mistakes = schema.problems(error)
        else:
            if not (mistakes := list(numbers.mistakes(data))):
                return data
        for (name, *place), message in mistakes:
            if name in rows and len(place) > 1:
                rows[name][int(place[0])].add_error(str(place[1]), message)
            else:
                self.description.add_error(None if name in rows else str(name), message)
        return None


class LoadForm(forms.Form):
    file = forms.FileField(help_text="FOLIO's inventory JSON, one record to a line; plain, .gz or .zip.")
