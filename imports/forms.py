from collections.abc import Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize
from urllib.parse import quote

from django import forms
from django.core.files import File
from django.utils.html import format_html

from accounts.models import User
from catalog.marc.reading import ENCODINGS
from catalog.marc.record import plain_text
from common.errors import InputError
from imports.jobs import ImportMarc
from imports.loading import ImportParams
from imports.models import MAX_NAME
from imports.profiles import library
from imports.profiles.models import Kind
from imports.profiles.specs import JobSpec, Pairing
from imports.profiles.stock import CREATE_OR_UPDATE, DEFAULT, IDENTIFIERS
from jobs import holds, uploads
from jobs.models import Job, Upload


class OptionsForm(forms.Form):
    """How to import a file. Profiles are named, and the library of them says whether they exist."""

    profile = forms.CharField(label="Supplier or job profile", required=False, widget=forms.RadioSelect)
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
    record_set = forms.CharField(
        required=False,
        max_length=MAX_NAME,
        widget=forms.TextInput({"list": "record-sets", "autocomplete": "off"}),
        help_text="For a collection that you may update or cancel as a whole. Choose one or type a new name.",
    )
    complete = forms.BooleanField(
        label="The file has the whole set: withdraw the set’s records that are not in it", required=False
    )
    partial = forms.BooleanField(label="This file has only part of the set: withdraw no others", required=False)
    dry_run = forms.BooleanField(required=False)
    approve = forms.BooleanField(required=False)

    def clean(self) -> None:
        try:
            self.spec = self._chosen_profile()
        except InputError as error:
            self.add_error("profile", str(error))
            return
        typed = self.cleaned_data.get("record_set") or self.spec.record_set
        self.set_name = " ".join(normalize("NFC", plain_text(typed)).split())
        if self.spec.complete and self.set_name.lower() == self.spec.record_set.lower():
            if not self.cleaned_data["partial"]:
                self.cleaned_data["complete"] = True
            elif self.cleaned_data["complete"]:
                self.add_error("partial", "A file cannot be both complete and partial.")
        if self.cleaned_data.get("complete") and not self.set_name and "record_set" not in self.errors:
            self.add_error("record_set", "Name the record set of which this is the complete file.")

    def _chosen_profile(self) -> JobSpec:
        name, match, action = (self.cleaned_data.get(f"{kind}profile", "") for kind in ("", "match_", "action_"))
        if name or not (match or action):
            return library.job_spec(name or DEFAULT)
        if not (match and action):
            raise InputError("Choose both a match profile and an action profile.")
        return library.pair(match, action)

    def submit_file(self, file: Path | File[Any], user: User | None, *, save_downloads: bool = False) -> Job:
        return self.submit_upload(uploads.store(file, user), user, save_downloads=save_downloads)

    def submit_upload(self, upload: Upload, user: User | None, *, save_downloads: bool = False) -> Job:
        params = ImportParams(
            upload=upload.pk,
            file=upload.name,
            size=upload.size,
            encoding=self.cleaned_data["encoding"],
            repair_double_encoding=self.cleaned_data["repair_double_encoding"],
            dry_run=self.cleaned_data["dry_run"],
            profile=self.spec.model_dump(mode="json"),
            save_downloads=save_downloads,
        )
        if self.set_name:
            params["record_set"], params["complete"] = self.set_name, self.cleaned_data["complete"]
        return holds.submit(ImportMarc, params, user, approved=self.cleaned_data["approve"])


class ImportForm(OptionsForm):
    file = forms.FileField(
        label="MARC file", help_text="ISO 2709 (.mrc), MARCXML, MARC-in-JSON or .mrk, as it is or in a .gz or .zip."
    )

    def __init__(self, *args: Any, like: Job | None = None, **options: Any) -> None:
        """With no file, the form takes that of the job `like`, for as long as it is kept."""
        super().__init__(*args, **options)
        self.earlier_upload = Upload.objects.filter(pk=like.params["upload"]).first() if like else None
        if self.earlier_upload:
            self.fields["file"].required = False
            self.fields["file"].help_text = format_html("Leave it empty to use {} again.", self.earlier_upload.name)
        specs = [entry.spec for entry in library.entries(Kind.JOB) if isinstance(entry.spec, Pairing)]
        saved = [
            (spec.name, format_html('<span>{} <small class="detail">{}</small></span>', spec.name, spec.summary))
            for spec in specs
        ]
        # For data-show-when.
        self.complete_profiles = ",".join(quote(spec.name, safe="") for spec in specs if spec.complete)
        self.fields["profile"].widget.choices = [*saved, ("", "Choose a match profile and an action profile")]
        for name, kind in (("match_profile", Kind.MATCH), ("action_profile", Kind.ACTION)):
            # Starting blank, a list cannot stand in silently for a profile that has been renamed or deleted.
            self.fields[name].widget.choices = [("", "Choose…"), *library.choices(kind)]

    def submit(self, user: User) -> Job:
        if self.earlier_upload and not self.cleaned_data["file"]:
            return self.submit_upload(self.earlier_upload, user)
        return self.submit_file(self.cleaned_data["file"], user)


def initial_options(query: Mapping[str, Any], like: Job | None) -> dict[str, Any]:
    """The options of an earlier import, or else the profiles that the query string names, or the usual ones."""
    if like is None:
        parts = {"match_profile": IDENTIFIERS.name, "action_profile": CREATE_OR_UPDATE.name}
        if parts.keys() & query.keys():
            return {"profile": "", **{name: query.get(name, default) for name, default in parts.items()}}
        return {"profile": query.get("profile", DEFAULT), "record_set": query.get("record_set", "")}
    used = JobSpec.model_validate(like.params["profile"])
    return {
        "profile": used.name if used.name in dict(library.choices(Kind.JOB)) else "",
        "match_profile": used.match.name,
        "action_profile": used.action.name,
        # The next file is often only the records that failed.
        "partial": True,
        **{name: like.params.get(name) for name in ("encoding", "repair_double_encoding", "record_set")},
    }
