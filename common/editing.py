"""Optimistic locking: a form carries digests of the values that it was opened with, so it undoes no later save.

    class NoteForm(Editing, forms.ModelForm[Note]): ...

is all that a form on common/form_page.html needs. An editor made of several forms uses `Seen`. The API and commands
send no digests, and are not checked.
"""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, urlencode

from django import forms
from django.utils.html import format_html

from common.errors import InputError
from common.forms import in_words

SEEN = "seen"


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


class Seen:
    """An optimistic lock on one whole value, `stored`, given as JSON. Render it in the form as {{ seen }}."""

    def __init__(self, data: Mapping[str, Any] | None, stored: object, name: str = SEEN) -> None:
        self.name, self.stored = name, _digest(stored)
        self.shown = (data or {}).get(name) or self.stored

    @property
    def is_stale(self) -> bool:
        return self.shown != self.stored

    def check(self) -> None:
        """Call it just before saving. It refuses a stale save once. Sending the redrawn form then overwrites."""
        if self.is_stale:
            self.shown = self.stored
            raise InputError(
                "Someone changed this while you were editing it, so nothing was saved. Open it in another tab to see "
                "their version. Saving again replaces theirs with yours."
            )

    def __str__(self) -> str:
        return format_html('<input type="hidden" name="{}" value="{}">', self.name, self.shown)


class _MergedField(forms.BoundField):
    form: "Editing"

    @property
    def data(self) -> Any:
        return self.field.prepare_value(self.initial) if self.name in self.form.theirs else super().data

    def digest(self, value: Any) -> str:
        """Normalised, so that a stored value and its unedited form input have the same digest."""
        with suppress(forms.ValidationError):
            value = self.field.prepare_value(self.field.to_python(self.field.prepare_value(value)))
        return _digest(" ".join(value.split()) if isinstance(value, str) else value)


class Editing(forms.BaseForm):
    """For a form whose initial values are what is stored, whether or not it is bound.

    After a colleague's save it comes back unsaved, with a three-way merge of their changes and the user's. The merge is
    not saved unseen, since fields depend on each other, as an embargo's length does on its unit.
    """

    bound_field_class = _MergedField
    # The fields that only the colleague changed.
    theirs: frozenset[str] = frozenset()
    is_stale = False

    @cached_property
    def _stored(self) -> dict[str, str]:
        return {field.name: field.digest(field.initial) for field in self._merged_fields()}

    def _merged_fields(self) -> list[_MergedField]:
        return [field for field in self if isinstance(field, _MergedField)]

    @property
    def seen(self) -> str:
        return format_html('<input type="hidden" name="{}" value="{}">', SEEN, urlencode(self._stored))

    def full_clean(self) -> None:
        if SEEN not in self.data:
            return super().full_clean()
        shown = dict(parse_qsl(self.data[SEEN]))
        typed = {field.name: field.digest(field.data) for field in self._merged_fields()}
        # A field that was not in the form when it was opened counts as untouched.
        changed = [
            field
            for field in self._merged_fields()
            if self._stored[field.name] not in (shown.get(field.name), typed[field.name])
        ]
        self.theirs = frozenset(
            field.name for field in changed if field.name not in shown or typed[field.name] == shown[field.name]
        )
        self.is_stale = bool(changed)
        super().full_clean()
        for field in changed:
            if field.name in self.theirs:
                self.add_error(field.name, "Someone has just changed this. It now shows their value.")
            else:
                value = in_words(field.field, field.initial)
                self.add_error(field.name, f"Someone has just changed this to {value}. Yours replaces it.")
        for each in self:
            if changed and isinstance(each.field.widget, forms.PasswordInput) and each.data:
                self.add_error(each.name, "Type this again.")
        return None
