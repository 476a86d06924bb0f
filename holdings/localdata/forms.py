from pathlib import Path
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.files import File

from accounts.models import User
from common.encodings import EncodingForm
from common.errors import InputError
from holdings.localdata.jobs import LoadLocalData
from holdings.localdata.params import LocalDataParams
from holdings.lookup import find_package
from jobs import uploads
from jobs.models import Job


class LocalDataOptionsForm(EncodingForm):
    package = forms.CharField(
        required=False,
        max_length=500,
        help_text="A name or an id. It is needed only if the file does not name its package, or uses another name.",
    )
    clear_empty = forms.BooleanField(
        label="Empty cells clear values",
        required=False,
        help_text="Otherwise an empty cell leaves the value as it is. Notes are never deleted.",
    )

    def clean_package(self) -> int | None:
        try:
            return find_package(text).pk if (text := self.cleaned_data["package"]) else None
        except InputError as error:
            raise ValidationError(str(error)) from error

    def start(self, file: "Path | File[Any]", user: User | None) -> Job:
        upload, given = uploads.store(file, user), self.cleaned_data
        params = LocalDataParams(
            upload=upload.pk,
            file_name=upload.name,
            package=given["package"],
            clear_empty=given["clear_empty"],
            encoding=given["encoding"],
            dry_run=given["dry_run"],
        )
        return LoadLocalData.start(params, user)


class LocalDataForm(LocalDataOptionsForm):
    file = forms.FileField(label="Export", help_text="kbapp's CSV or Excel export, or FOLIO's eHoldings export.")
