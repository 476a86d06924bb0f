from pathlib import Path
from typing import Any

from django import forms
from django.core.files import File

from accounts import audit
from accounts.models import User
from holdings.forms.fields import NameField
from holdings.kbart.jobs import LoadKbart
from jobs import uploads
from jobs.models import Job
from jobs.submit import submit

DATE_ORDERS = {
    "": "Work it out from the file",
    "day-first": "Day first: 03/04/2001 is 3 April",
    "month-first": "Month first: 03/04/2001 is March 4",
}


class LoadOptionsForm(forms.Form):
    provider = NameField(
        max_length=200,
        widget=forms.TextInput({"list": "providers", "autocomplete": "off"}),
        help_text="Who supplies the titles. Choose one or type a new name.",
    )
    package = NameField(
        max_length=200,
        help_text="If the provider already has a package of this name, the list updates it.",
    )
    date_order = forms.ChoiceField(
        label="Order of dates",
        choices=DATE_ORDERS.items(),
        required=False,
        help_text="Only for dates that are not year first. One that stays ambiguous is kept as typed and reported.",
    )

    def start(self, file: "Path | File[Any]", user: User | None) -> Job:
        upload = uploads.store(file, user)
        params = {name: self.cleaned_data[name] for name in LoadOptionsForm.base_fields}
        job = submit(
            LoadKbart, {**params, "upload": upload.pk, "file_name": upload.name, "file_size": upload.size}, user
        )
        audit.record(user, "Started KBART load", job.description)
        return job


class LoadForm(LoadOptionsForm):
    file = forms.FileField(
        label="Title list",
        help_text="KBART Phase I or II, as text, CSV or .xlsx. Text may be zipped or gzipped.",
    )

    field_order = ["file"]
