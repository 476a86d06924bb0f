from pathlib import Path
from typing import Any

from django import forms
from django.core.files import File
from django.utils.html import format_html

from accounts.models import User
from catalog.marc.reading import ENCODINGS
from common.errors import InputError
from imports.jobs import ImportMarc
from imports.profiles import library
from imports.profiles.specs import JobSpec
from imports.profiles.stock import DEFAULT
from jobs import uploads
from jobs.models import Job
from jobs.submit import submit


class OptionsForm(forms.Form):
    """How to import a file. Profiles are named, and the library of them says whether they exist."""

    profile = forms.CharField(label="Job profile", required=False, widget=forms.RadioSelect)
    match_profile = forms.CharField(required=False, widget=forms.Select)
    action_profile = forms.CharField(required=False, widget=forms.Select)
    encoding = forms.ChoiceField(
        choices=ENCODINGS,
        required=False,
        help_text="Name one only if the log asks you to, or if a dry run shows garbled letters.",
    )
    repair_double_encoding = forms.BooleanField(
        label="Repair text that was encoded twice, such as “rÃ¶misch”", required=False
    )
    dry_run = forms.BooleanField(required=False)

    def clean(self) -> None:
        try:
            self.spec = self._chosen_profile()
        except InputError as error:
            self.add_error("profile", str(error))

    def _chosen_profile(self) -> JobSpec:
        name, match, action = (self.cleaned_data.get(f"{kind}profile", "") for kind in ("", "match_", "action_"))
        if name or not (match or action):
            return library.job_spec(name or DEFAULT)
        if not (match and action):
            raise InputError("Choose both a match profile and an action profile.")
        return library.pair(match, action)

    def submit_file(self, file: Path | File[Any], user: User | None, *, save_downloads: bool = False) -> Job:
        upload = uploads.store(file, user)
        params = {
            "upload": upload.pk,
            "file": upload.name,
            "size": upload.size,
            **{name: self.cleaned_data[name] for name in ("encoding", "repair_double_encoding", "dry_run")},
            "profile": self.spec.model_dump(mode="json"),
            "save_downloads": save_downloads,
        }
        return submit(ImportMarc, params, user)


class ImportForm(OptionsForm):
    file = forms.FileField(
        label="MARC file", help_text="ISO 2709 (.mrc), MARCXML, MARC-in-JSON or .mrk, as it is or in a .gz or .zip."
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        saved = [
            (spec.name, format_html('<span>{} <small class="detail">{}</small></span>', spec.name, spec.description))
            for spec in library.job_specs()
        ]
        self.fields["profile"].widget.choices = [*saved, ("", "Choose a match profile and an action profile")]
        self.fields["match_profile"].widget.choices = [(spec.name, spec.name) for spec in library.match_specs()]
        self.fields["action_profile"].widget.choices = [(spec.name, spec.name) for spec in library.action_specs()]

    def submit(self, user: User) -> Job:
        return self.submit_file(self.cleaned_data["file"], user)
