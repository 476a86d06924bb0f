"""An editor is a profile's form and its formsets of rules. It converts between those and the profile's spec."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from django import forms
from django.http import QueryDict

from imports.profiles import library
from imports.profiles.actions import MAX_RULES
from imports.profiles.forms import (
    SIDES,
    ActionForm,
    ComparisonRow,
    FieldRow,
    JobForm,
    MatchForm,
    PatternRow,
    RowForm,
    build,
    typed,
)
from imports.profiles.matches import usual_normaliser
from imports.profiles.models import Kind

Values = dict[str, Any]


@dataclass(frozen=True)
class Section:
    name: str
    row: type[RowForm]
    title: str
    button: str
    help: str
    template: str = "profiles/rule.html"


Rows = dict[Section, forms.BaseFormSet[RowForm]]


class Editor:
    kind: ClassVar[Kind]
    form_class: ClassVar[type[forms.Form]]
    sections: ClassVar[tuple[Section, ...]] = ()

    def __init__(self, data: QueryDict | None = None, values: Values | None = None) -> None:
        values = values or {}
        self.form = self.form_class(data, initial=values)
        self.rows = {
            section: forms.formset_factory(section.row, extra=0, max_num=MAX_RULES, absolute_max=MAX_RULES)(
                data, initial=values.get(section.name), prefix=section.name
            )
            for section in self.sections
        }

    @classmethod
    def showing(cls, spec: library.Saved | None) -> "Editor":
        return cls(values=cls.values_of(spec.model_dump() if spec else {}))

    @classmethod
    def values_of(cls, spec: Values) -> Values:
        return spec | {section.name: [typed(rule) for rule in spec.get(section.name, ())] for section in cls.sections}

    @classmethod
    def lists(cls, rows: Rows) -> Values:
        """The spec's lists, from valid rows."""
        return {section.name: [row["rule"] for row in _filled(rows[section])] for section in cls.sections}

    def spec(self) -> library.Saved | None:
        """None if something is wrong, which the forms then show."""
        validity = [self.form.is_valid(), *(rows.is_valid() for rows in self.rows.values())]
        if not all(validity):
            return None
        data = self.form.cleaned_data | self.lists(self.rows)
        spec: library.Saved | None = build(self.form, library.SPECS[self.kind].model_validate, data)
        return spec

    def rearranged(self, command: str) -> Self:
        """What was typed, unchecked, after a button such as `add criteria`, `remove criteria 2` or `up rows 1`."""
        values = _as_typed(self.form)
        for section, rows in self.rows.items():
            values[section.name] = typed_rows = [_as_typed(row) for row in rows]
            if command == f"add {section.name}":
                typed_rows.append({"is_new": True})
            for number in range(len(rows.forms)):
                if command == f"remove {section.name} {number}":
                    del typed_rows[number]
                elif command == f"up {section.name} {number}" and number:
                    typed_rows.insert(number - 1, typed_rows.pop(number))
        editor = type(self)(values=values)
        for row in (row for rows in editor.rows.values() for row in rows if row.initial.get("is_new")):
            next(field for name, field in row.fields.items() if name.endswith("tag")).widget.attrs["autofocus"] = True
        return editor


def _filled(rows: forms.BaseFormSet[RowForm]) -> list[Values]:
    return [row.cleaned_data for row in rows if row.cleaned_data.get("rule")]


def _as_typed(form: forms.BaseForm) -> Values:
    return {field.name: field.value() for field in form}


class JobEditor(Editor):
    kind = Kind.JOB
    form_class = JobForm


class MatchEditor(Editor):
    kind = Kind.MATCH
    form_class = MatchForm
    sections = (
        Section(
            "criteria",
            ComparisonRow,
            "Criteria",
            "Add a comparison",
            "They are tried from the top until one finds a record. Any field works. 003+001 stands for that pair, "
            "and 001-003 for an 001 with no 003. "
            "Leave the stored side empty to use the same field. Type # for a blank indicator.",
            "profiles/comparison.html",
        ),
    )

    @classmethod
    def values_of(cls, spec: Values) -> Values:
        rows = []
        for criterion in spec.get("criteria", ()):
            for number, comparison in enumerate(criterion["comparisons"]):
                sides = SIDES[:1] if comparison["incoming"] == comparison["existing"] else SIDES
                places = {f"{side}_{name}": value for side in sides for name, value in typed(comparison[side]).items()}
                rows.append(criterion | comparison | places | {"join": "and" if number else "or"})
                if comparison["normaliser"] == usual_normaliser(*(comparison[side]["tag"] for side in reversed(SIDES))):
                    rows[-1]["normaliser"] = ""
        return spec | {"criteria": rows if spec else [{}]}

    @classmethod
    def lists(cls, rows: Rows) -> Values:
        criteria: list[Values] = []
        for row in _filled(rows[cls.sections[0]]):
            if row["join"] != "and" or not criteria:
                criteria.append(
                    {"comparisons": [], "record_type": row["record_type"], "check_title": row["check_title"]}
                )
            criteria[-1]["comparisons"].append(row["rule"])
        return {"criteria": criteria}


class ActionEditor(Editor):
    kind = Kind.ACTION
    form_class = ActionForm
    sections = (
        Section(
            "protections",
            PatternRow,
            "Protected fields",
            "Add a protection",
            "Stored fields that no update removes or alters: 590, say, or tag XXX with subfield 5 and your library's "
            "code as the value. In a value, * stands for any text. When this profile loads authorities, such "
            "fields in linked bibs keep their headings too.",
        ),
        Section(
            "only_fields",
            FieldRow,
            "Update only these fields",
            "Add a field to update",
            "With none listed, an update may change any field. X in a tag stands for any digit, as in 6XX.",
        ),
    )


EDITORS: dict[Kind, type[Editor]] = {editor.kind: editor for editor in (JobEditor, MatchEditor, ActionEditor)}
