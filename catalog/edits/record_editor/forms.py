from typing import Any

from django import forms
from django.db.models import Q

from catalog.edits.record_editor.saving import why_not_editable
from catalog.keys import BIB
from catalog.models import Record
from catalog.normalisers import uuid_in
from common.forms import hidden_id
from common.text import is_id

LONGEST_TEXT = 500_000


class TextForm(forms.Form):
    text = forms.CharField(strip=False, required=False, max_length=LONGEST_TEXT)
    # The versions that the text started from.
    version = hidden_id(required=False)
    duplicate_version = hidden_id(required=False)
    reviewed = forms.CharField(required=False)


class DuplicateForm(forms.Form):
    duplicate = forms.CharField(
        label="The duplicate", max_length=500, help_text="The address of its page, or the UUID shown there."
    )

    def __init__(self, kept: Record, *args: Any) -> None:
        super().__init__(*args)
        self.kept = kept

    def clean_duplicate(self) -> Record:
        typed = self.cleaned_data["duplicate"]
        number = typed.rpartition("records/")[2].partition("/")[0]
        uuid = uuid_in(typed)
        wanted = Q(uuid=uuid) | Q(source_uuid=uuid) if uuid else Q(id=int(number) if is_id(number) else 0)
        if not (found := Record.objects.live().filter(wanted, record_type=BIB).first()):
            raise forms.ValidationError("No live bib has that address or UUID.")
        if found.id == self.kept.id:
            raise forms.ValidationError("That is the bib that you are keeping.")
        if reason := why_not_editable(found):
            raise forms.ValidationError(reason)
        return found
