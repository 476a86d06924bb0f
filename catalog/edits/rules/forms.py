"""The editor of a list of rules, as one field of any form."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from django import forms
from django.utils.datastructures import MultiValueDict

from catalog.edits.rules.spec import ACTIONS, Rule, refuse_doubtful, rules_from
from common.errors import InputError

Row = dict[str, str]
_PARTS = list(Rule.model_fields)


class RulesWidget(forms.Widget):
    """Each row sends the same six names, so the browser can add and reorder rows without numbering them."""

    template_name = "rules/widget.html"
    use_fieldset = True

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        return {"name": name, "rows": value or [], "actions": ACTIONS}

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> list[Row]:
        """The API and commands give the rules themselves."""
        if not isinstance(data, MultiValueDict):
            return list(data.get(name) or ())
        columns = zip_longest(*(data.getlist(f"{name}-{part}") for part in _PARTS), fillvalue="")
        rows = [_shown_parts(dict(zip(_PARTS, column, strict=True))) for column in columns]
        return [row for row in rows if any(text for part, text in row.items() if part != "action")]

    def value_omitted_from_data(self, data: Mapping[str, Any], files: Any, name: str) -> bool:
        return False


def _shown_parts(row: Row) -> Row:
    """A hidden input may still hold what was typed for another action."""
    parts = ACTIONS[row["action"]].parts if row["action"] in ACTIONS else ()
    return {part: text if part in ("action", "field", "when", *parts) else "" for part, text in row.items()}


class RulesField(forms.Field):
    """Cleans to JSON, for `rules_from`."""

    widget = RulesWidget
    default_error_messages = {"required": "Give at least one rule."}

    def __init__(self, *, label: str = "Rules", required: bool = False, **options: Any) -> None:
        super().__init__(label=label, required=required, **options)

    def prepare_value(self, value: Any) -> list[Row]:
        return [dict(each) for each in value or ()]

    def to_python(self, value: Any) -> list[Rule]:
        try:
            return list(rules_from(value or ()))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self, value: Any) -> list[Row]:
        try:
            refuse_doubtful(rules := super().clean(value))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return self.prepare_value(rules)
