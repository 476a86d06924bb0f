import unicodedata
from collections.abc import Mapping
from datetime import date
from itertools import pairwise, zip_longest
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from holdings import coverage
from holdings.models import Tag

MOST_RANGES = 100
MOST_TAGS = 100


class CoverageWidget(forms.Widget):
    template_name = "holdings/widgets/coverage.html"
    use_fieldset = True

    def __init__(self, blank_rows: int = 2) -> None:
        super().__init__()
        self.blank_rows = blank_rows

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[Any]:
        if isinstance(data, QueryDict):
            pairs = zip_longest(data.getlist(f"{name}_begin"), data.getlist(f"{name}_end"), fillvalue="")
            return [pair for pair in pairs if "".join(pair).strip()]
        return list(data.get(name) or ())

    def format_value(self, value: Any) -> Any:
        return [*(value or ()), *[("", "")] * self.blank_rows]


class CoverageField(forms.Field):
    """Takes (begin, end) pairs and gives coverage text."""

    widget = CoverageWidget

    def __init__(self, **options: Any) -> None:
        help_text = "A year, a month or a day: 1997, 1997-03 or 1997-03-15. Leave the end blank for “Present”."
        super().__init__(label="Custom coverage", required=False, help_text=help_text, **options)

    def to_python(self, value: Any) -> str:
        pairs = [(begin.strip(), end.strip()) for begin, end in value or ()]
        pairs = [(begin, "" if end.title() == coverage.PRESENT else end) for begin, end in pairs]
        if len(pairs) > MOST_RANGES:
            raise ValidationError(f"Enter at most {MOST_RANGES} ranges.")
        for (_, last), (first, _) in pairwise(sorted(_read_range(*pair) for pair in pairs)):
            if first <= last:
                raise ValidationError("These ranges overlap. Join them into one.")
        return coverage.format_ranges(pairs)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return [tuple(pair) for pair in initial or ()] != [tuple(pair) for pair in data or ()]


def _read_range(begin: str, end: str) -> coverage.Span:
    if not begin:
        raise ValidationError("Each range needs a start.")
    for text in (begin, end):
        if text and not coverage.read_date(text):
            raise ValidationError(f"“{text}” is not a date. Write the year first, as in 1997-03-15.")
    if not (span := coverage.read_range(begin, end, date.max)):
        raise ValidationError(f"The range from {begin} to {end} ends before it starts.")
    return span


class NameField(forms.CharField):
    """Loads find a package by its name, so differences that cannot be seen are removed."""

    def to_python(self, value: Any) -> str:
        return _tidied(super().to_python(value) or "")


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class TagsField(forms.CharField):
    """Takes tags separated by commas, or a list of them."""

    def to_python(self, value: Any) -> Any:
        text = ",".join(value) if isinstance(value, list) else value or ""
        names = [clean_tag(name) for name in text.split(",") if name.strip()]
        if len(names) > MOST_TAGS:
            raise ValidationError(f"Enter at most {MOST_TAGS} tags at a time.")
        return names


def clean_tag(text: str) -> str:
    name = _tidied(text)
    if any(character in name for character in ",|\0"):
        raise ValidationError("A tag cannot hold a comma or a pipe, since exports separate tags with them.")
    Tag._meta.get_field("name").run_validators(name)
    return name


def yes_no_field(label: str, unset: str, yes: str, no: str) -> forms.NullBooleanField:
    choices = [("", unset), (True, yes), (False, no)]
    return forms.NullBooleanField(label=label, required=False, widget=forms.Select(choices=choices))
