from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from accounts.models import AuditEntry, User
from common.forms import in_words
from common.text import storable, words


def record(user: User | None, action: str, subject: object, changes: Iterable[str] = ()) -> None:
    """Note who did what, as in record(user, "Changed connection", connection, changes_in(form)).

    No user means the command line.
    """
    text = ": ".join(filter(None, [str(subject), "; ".join(changes)]))
    AuditEntry.objects.create(user=user, action=action, subject=storable(text))


def changes_in(form: forms.BaseForm, *, is_new: bool = False) -> list[str]:
    """Each old and new value of a valid form, as `role “Staff” → “Admin”`. Of a secret, only that it was set."""
    changes = []
    for field in form:
        label = str(field.label).lower()
        if isinstance(field.field.widget, forms.PasswordInput):
            changes += [f"{label.removeprefix('new ')} set"] if field.data else []
            continue
        old, new = (in_words(field.field, value) for value in (None if is_new else field.initial, field.data))
        if old != new:
            changes.append(f"{label} {new}" if is_new else f"{label} {old} → {new}")
    return changes


def changes_between(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """As `changes_in`, from the old and new values themselves."""
    return [f"{words(key).lower()} “{old.get(key, '')}” → “{new[key]}”" for key in new if old.get(key) != new[key]]


def search(text: str) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.select_related("user")
    if not text:
        return entries
    return entries.filter(Q(action__icontains=text) | Q(subject__icontains=text) | Q(user__in=User.objects.named(text)))
