from pathlib import Path
from typing import Any

from django import forms
from django.core.files import File

from accounts.models import User
from common.encodings import EncodingForm
from holdings.forms.fields import NameField
from holdings.kbart.jobs import LoadKbart
from holdings.kbart.params import LoadParams
from holdings.models import Package
from jobs import uploads
from jobs.models import Job

DATE_ORDERS = {
    "": "Work it out from the file",
    "day-first": "Day first: 03/04/2001 is 3 April",
    "month-first": "Month first: 03/04/2001 is March 4",
}


class LoadOptionsForm(EncodingForm):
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

    approve = forms.BooleanField(required=False)

    def start(self, file: "Path | File[Any]", user: User | None, package: Package | None = None) -> Job:
        """With `package`, the list is that package's, whatever the form names."""
        upload, given = uploads.store(file, user), self.cleaned_data
        params = LoadParams(
            upload=upload.pk,
            file_name=upload.name,
            file_size=upload.size,
            provider=given["provider"],
            package=given["package"],
            package_id=package.pk if package else None,
            date_order=given["date_order"],
            encoding=given["encoding"],
            dry_run=given["dry_run"],
        )
        return LoadKbart.start(params, user, approved=given["approve"])


class LoadForm(LoadOptionsForm):
    file = forms.FileField(
        label="Title list",
        help_text="KBART Phase I or II, as text, CSV or .xlsx. Text may be zipped or gzipped.",
    )
