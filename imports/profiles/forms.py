"""The forms of the profile editor. They only collect text: the specs decide what is valid."""

from collections.abc import Callable
from typing import Any, ClassVar

import pydantic
from django import forms

from catalog.edits.patterns import ANY, MAX_NAME, MAX_TEXT, FieldPattern, Place, Spec
from catalog.edits.rules.forms import RulesField
from catalog.normalisers import NORMALISERS
from imports.profiles import library
from imports.profiles.matches import QUALIFIER_LABELS, Comparison, Source, usual_normaliser
from imports.profiles.models import Kind

RECORD_TYPES = {"any": "Bibs and authorities", "bib": "Bibs", "authority": "Authorities"}
ON_MATCH = {
    "update": "Update the stored record",
    "skip": "Skip the incoming record",
    "delete": "Delete the stored record",
}
ON_NO_MATCH = {"create": "Create a record", "skip": "Skip the incoming record"}
SIDES = ("incoming", "existing")


def build(form: forms.Form, make: Callable[[Any], Any], data: dict[str, Any], prefix: str = "") -> Any:
    """The spec that the data describes, or None with the reasons put on the form's fields."""
    try:
        return make(data)
    except pydantic.ValidationError as refusal:
        for error in refusal.errors():
            name = f"{prefix}{error['loc'][0]}" if error["loc"] else ""
            form.add_error(name if name in form.fields else None, error["msg"].removeprefix("Value error, "))
        return None


def typed(values: dict[str, Any]) -> dict[str, Any]:
    """A spec's values as a person types them: nothing for any, and # for a blank indicator."""
    shown = {ANY: "", " ": "#"}
    return {
        name: shown.get(value, value) if name in ("ind1", "ind2", "code") else value for name, value in values.items()
    }


def _short(label: str, placeholder: str = "any") -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, max_length=7, widget=widget)


def _text(label: str, placeholder: str = "") -> forms.CharField:
    widget = forms.TextInput({"placeholder": placeholder})
    return forms.CharField(label=label, required=False, max_length=MAX_TEXT, widget=widget)


class NamedForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)
    description = _text("Description")


class JobForm(NamedForm):
    match = forms.ChoiceField(label="Match profile", choices=lambda: library.choices(Kind.MATCH))
    action = forms.ChoiceField(label="Action profile", choices=lambda: library.choices(Kind.ACTION))
    record_set = forms.CharField(
        required=False, max_length=MAX_NAME, help_text="Its imports load into this set, unless one names another."
    )
    complete = forms.BooleanField(label="Each file has the whole set", required=False)


class MatchForm(NamedForm):
    record_type = forms.ChoiceField(
        label="Record type", choices=RECORD_TYPES, help_text="Records of another type are skipped."
    )
    identical = forms.BooleanField(
        label="If no criterion matches, a stored record with identical content counts as unchanged",
        required=False,
        initial=True,
    )


class ActionForm(NamedForm):
    on_match = forms.ChoiceField(label="On a match", choices=ON_MATCH)
    on_no_match = forms.ChoiceField(label="With no match", choices=ON_NO_MATCH)
    skip_older = forms.BooleanField(label="Skip a record that is older than the stored one, by 005", required=False)
    write_identifiers = forms.BooleanField(label="Write $0 into bib headings that link to an authority", required=False)
    replace_whole = forms.BooleanField(
        label="Replace the whole record, dropping local edits and other suppliers’ links", required=False
    )
    only_used_authorities = forms.BooleanField(label="Create an authority only if some bib uses it", required=False)
    rules = RulesField(label="Rules on the way in, before matching")


class RowForm(forms.Form):
    """One rule in a list. A row with no tag and no text is left out."""

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        texts = [data.get(name, "") for name, field in self.fields.items() if isinstance(field, forms.CharField)]
        is_filled = any(map(str.strip, texts))
        data["rule"] = self.rule(dict(data)) if is_filled and not self.errors else None
        return data

    def rule(self, data: dict[str, Any]) -> Any:
        raise NotImplementedError


class FieldRow(RowForm):
    spec: ClassVar[type[Spec]] = Place

    tag = _short("Tag", "")
    ind1 = _short("Ind 1")
    ind2 = _short("Ind 2")
    code = _short("Subfield")

    def rule(self, data: dict[str, Any]) -> Any:
        return build(self, self.spec.model_validate, data)


class PatternRow(FieldRow):
    spec = FieldPattern

    value = _text("Value", "any")


class ComparisonRow(RowForm):
    """A comparison, which either begins a criterion or joins the one above it."""

    join = forms.ChoiceField(
        label="Step", choices={"or": "Otherwise try", "and": "And also require"}, initial="or", required=False
    )
    normaliser = forms.ChoiceField(
        label="Compare as",
        choices=lambda: {"": "Follow the tag"} | {name: each.label for name, each in NORMALISERS.items()},
        required=False,
        help_text="010 is then an LCCN, 020 an ISBN, 022 an ISSN and 035 a system number. Any other is exact.",
    )
    record_type = forms.ChoiceField(label="Try it for", choices=RECORD_TYPES)
    check_title = forms.BooleanField(
        label="Do not overlay another work, volume, edition or form", required=False, initial=True
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        qualifiers = {"": "All values"} | {name: label.capitalize() for name, label in QUALIFIER_LABELS.items()}
        for side in SIDES:
            # An empty stored side is the same as the incoming one, so its blanks do not always mean any.
            tag, indicator, code = ("same", "", "") if side == "existing" else ("", "any", "all")
            self.fields |= {
                f"{side}_tag": _short("Tag", tag),
                f"{side}_ind1": _short("Ind 1", indicator),
                f"{side}_ind2": _short("Ind 2", indicator),
                f"{side}_code": _short("Subfield", code),
                f"{side}_qualifier": forms.ChoiceField(label="Qualifier", choices=qualifiers, required=False),
                f"{side}_text": _text("Qualifier text"),
            }

    @property
    def sides(self) -> dict[str, list[forms.BoundField]]:
        labels = ("Incoming record", "Stored record")
        return {
            label: [self[f"{side}_{name}"] for name in Source.model_fields]
            for label, side in zip(labels, SIDES, strict=True)
        }

    def clean(self) -> dict[str, Any]:
        """Unlike other rows, an empty one is refused: a profile that silently lacks it would double every record."""
        if not self.cleaned_data.get("incoming_tag") and "incoming_tag" not in self.errors:
            self.add_error("incoming_tag", "Give a tag, such as 035, or remove this comparison.")
        return super().clean()

    def rule(self, data: dict[str, Any]) -> Any:
        incoming, existing = ({name: data[f"{side}_{name}"] for name in Source.model_fields} for side in SIDES)
        source = build(self, Source.model_validate, incoming, "incoming_")
        if not source:
            return None
        stored = source.as_stored
        if any(existing.values()):
            stored = build(self, Source.model_validate, existing | {"tag": existing["tag"] or stored.tag}, "existing_")
        normaliser = data["normaliser"] or usual_normaliser(stored.tag if stored else "", source.tag)
        comparison = {"incoming": source, "existing": stored, "normaliser": normaliser}
        return stored and build(self, Comparison.model_validate, comparison)
