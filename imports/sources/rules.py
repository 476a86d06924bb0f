"""The form field for a source's patterns and their profiles."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from itertools import combinations, zip_longest
from typing import Any

from django import forms
from django.http import QueryDict

from common.errors import InputError
from imports.profiles import library
from imports.profiles.models import Kind
from imports.profiles.stock import DEFAULT
from imports.sources.models import IDS_TO_DELETE, Rule

MAX_RULES = 20
MAX_PATTERN = 200
FEWEST_ROWS = 4


class RulesWidget(forms.Widget):
    template_name = "sources/rules.html"
    use_fieldset = True

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        rows = [*(value or ())]
        rows += [{"pattern": "", "profile": DEFAULT}] * max(FEWEST_ROWS - len(rows), 1)
        profiles = dict(library.choices(Kind.JOB)) | {IDS_TO_DELETE: "A list of IDs to delete"}
        return {"name": name, "rows": rows, "profiles": profiles}

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        if not isinstance(data, QueryDict):
            return data.get(name)
        rows = zip_longest(data.getlist(f"{name}_pattern"), data.getlist(f"{name}_profile"), fillvalue="")
        return [{"pattern": pattern.strip(), "profile": profile} for pattern, profile in rows if pattern.strip()]


class RulesField(forms.Field):
    widget = RulesWidget

    def __init__(self) -> None:
        super().__init__(
            label="Files and their job profiles",
            help_text="* stands for any text. The files of one delivery load in the order of these rows.",
            error_messages={"required": "Give at least one pattern. * takes every file."},
        )

    def clean(self, value: Any) -> list[Rule]:
        rules = super().clean(value)
        if len(rules) > MAX_RULES or any(
            len(each["pattern"]) > MAX_PATTERN or "\0" in each["pattern"] for each in rules
        ):
            raise forms.ValidationError(f"Give at most {MAX_RULES} patterns, of up to {MAX_PATTERN} characters.")
        for earlier, later in combinations([each["pattern"] for each in rules], 2):
            if fnmatchcase(later.lower(), earlier.lower()):
                raise forms.ValidationError(f"{earlier} leaves no file for {later}. Narrow it, or move it down.")
        try:
            return [Rule(pattern=each["pattern"], profile=_profile(each["profile"])) for each in rules]
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


def _profile(name: str) -> str:
    return name if name == IDS_TO_DELETE else library.named(Kind.JOB, name).spec.name
