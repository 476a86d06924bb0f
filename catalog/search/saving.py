"""Keeping the library's saved searches, from a page or the API."""

from typing import Any

from django import forms
from django.db import transaction

from accounts import audit
from accounts.models import User
from catalog.forms import QueryField
from catalog.search.models import SavedSearch
from catalog.search.results import checked
from common.editing import Editing
from common.errors import InputError


class SavedSearchForm(Editing, forms.ModelForm[SavedSearch]):
    query = QueryField(help_text="Streams and saved exports that use this search follow a change to it.")

    class Meta:
        model = SavedSearch
        fields = ["name", "record_type", "query"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.pk:  # Whatever uses it expects the same type.
            del self.fields["record_type"]

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if name.isdecimal():
            raise forms.ValidationError("A name needs more than digits.")
        return name

    def clean_query(self) -> str:
        text: str = self.cleaned_data["query"]
        try:
            checked(text, self.cleaned_data.get("record_type", self.instance.record_type))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return text

    def save_as(self, user: User) -> SavedSearch:
        changes = audit.changes_in(self, is_new=not self.instance.pk)
        self.instance.saved_by = user
        audit.record(user, "Saved search", self.save(), changes)
        return self.instance


@transaction.atomic
def delete(saved: SavedSearch, user: User) -> None:
    """An app that still uses it refuses, from a receiver of `pre_delete`."""
    saved.delete()
    audit.record(user, "Deleted saved search", saved)
