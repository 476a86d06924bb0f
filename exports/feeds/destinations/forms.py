import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote
from uuid import uuid4

from django import forms
from django.conf import settings
from django.core.validators import validate_email
from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts import audit
from accounts.models import User
from common.editing import Editing
from common.errors import InputError
from exports.feeds import streams
from exports.feeds.destinations import outbox, packing
from exports.feeds.destinations.models import DEFAULT_PATTERN, Destination
from jobs.models import Schedule
from transfers import addresses, folder
from transfers.servers import connecting
from transfers.servers.forms import SignInForm, check_address, initial_server

Kind = Destination.Kind
MAX_RECIPIENTS = 20


class DestinationForm(Editing, SignInForm):
    kind = forms.ChoiceField(label="Send to", choices=Kind.choices)
    url = forms.CharField(
        label="Address",
        required=False,
        max_length=4000,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
        help_text="It begins with sftp://, ftps://, ftp:// or s3://, or is the path of a folder on this server.",
    )
    recipients = forms.CharField(required=False, max_length=4000, help_text="Email addresses, separated by commas.")
    pattern = forms.CharField(
        label="File names",
        required=False,
        max_length=150,
        help_text="It may hold {name}, {date}, {time}, {number}, and a date such as {date:%Y%m%d}. "
        "The format's extension is added, unless you give one.",
    )
    compression = forms.ChoiceField(choices=Destination.Compression.choices, required=False)

    def __init__(self, data: Mapping[str, Any] | None, schedule: Schedule, user: User | None) -> None:
        self.schedule, self.user = schedule, user
        self.stream_id: int | None = schedule.params["stream"] if schedule.params.get("peek") is False else None
        super().__init__(data, initial=_initial(schedule))

    @classmethod
    def with_changes(cls, changes: Mapping[str, Any], schedule: Schedule, user: User | None) -> Self:
        """For the API and commands, which give only some fields. An address or recipients imply the kind."""
        given = {name: value for name, value in changes.items() if value is not None}
        implied = {"kind": Kind.FOLDER} if given.get("url") else {"kind": Kind.MAIL} if given.get("recipients") else {}
        return cls(_initial(schedule) | implied | given, schedule, user)

    def clean_pattern(self) -> str:
        pattern: str = self.cleaned_data["pattern"] or DEFAULT_PATTERN
        try:
            packing.check_pattern(pattern)
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        if self.stream_id and packing.NUMBER not in pattern:
            raise forms.ValidationError("Files of changes need {number}, or one could overwrite the one before it.")
        return pattern

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        kind = data.get("kind")
        url, recipients = data.get("url", ""), data.get("recipients", "")
        data.update(url="", recipients=[])
        try:
            if kind == Kind.FOLDER:
                data["url"] = _folder(url)
            elif kind == Kind.MAIL:
                data["recipients"] = _recipients(recipients)
        except InputError as error:
            self.add_error("url" if kind == Kind.FOLDER else "recipients", str(error))
        if self.stream_id:
            others = streams.saved_exports_of(self.stream_id).filter(params__peek=False).exclude(pk=self.schedule.pk)
            if other := others.first():
                self.add_error(None, f"The saved export “{other}” takes this stream's changes too. Delete that first.")
        if kind == Kind.FOLDER and not self.errors:
            self.choose_server()
        return data

    @transaction.atomic
    def save(self) -> Destination:
        data = self.cleaned_data
        schedule = get_object_or_404(Schedule.objects.select_for_update(no_key=True), pk=self.schedule.pk)
        stored = Destination.objects.filter(schedule=schedule).first()
        destination = outbox.lock(stored.pk) if stored else Destination(schedule=schedule)
        old_server, old_place = destination.server, (destination.kind, destination.url, destination.recipients)
        if (data["kind"], data["recipients"]) != (destination.kind, destination.recipients):
            destination.salt = uuid4()  # Whoever no longer gets the files loses their links too.
        for name in ("kind", "url", "recipients", "pattern", "compression"):
            setattr(destination, name, data[name])
        destination.server = None
        if destination.kind == Kind.FOLDER:
            if not self.chosen_server.pk:
                self.chosen_server.save()
            destination.server = self.chosen_server
            _make_folder(destination.url)
        destination.save()
        if old_server:
            connecting.forget_unused(old_server.origin)
        if not stored and self.stream_id:
            for job in streams.not_downloaded(self.stream_id):
                outbox.add(destination, job, self.stream_id)
        if old_place != (destination.kind, destination.url, destination.recipients):
            outbox.offer_again(destination, outbox.open_deliveries(destination))
        outbox.start_sending(destination)
        changes = audit.changes_between(self.initial, _initial(schedule)) if stored else [destination.place]
        changes += ["password set"] if data["password"] else []
        audit.record(self.user, "Changed destination" if stored else "Added destination", destination, changes)
        return destination


@transaction.atomic
def revoke(destination: Destination, user: User | None) -> Destination:
    """Its address and links stop working. Links that have not been used are mailed anew."""
    destination = outbox.lock(destination.pk)
    if not destination.is_pulled:
        raise InputError(f"“{destination}” has no secret address or links.")
    destination.salt = uuid4()
    destination.save(update_fields=["salt"])
    outbox.offer_again(destination, outbox.open_deliveries(destination))
    audit.record(user, "Revoked address", destination)
    return destination


def _initial(schedule: Schedule) -> dict[str, Any]:
    found = Destination.objects.filter(schedule=schedule.pk).select_related("server").first()
    found = found or Destination(kind=Kind.FOLDER)
    copied = {name: getattr(found, name) for name in ("kind", "url", "pattern", "compression")}
    return copied | {"recipients": ", ".join(found.recipients), "server": initial_server(found.server)}


def _folder(url: str) -> str:
    if not url:
        raise InputError("Give the address of a folder.")
    url = url if ":" in url else folder.address(url, settings.DESTINATION_FOLDERS)
    if url.lower().startswith(("http:", "https:")):
        raise InputError("Files cannot be sent to a web address. A service that fetches them needs a secret address.")
    check_address(url, settings.DESTINATION_FOLDERS)
    if "?" in url or "#" in url:
        raise InputError("Write ? in an address as %3F, and # as %23.")
    return url


def _recipients(typed: str) -> list[str]:
    found = [*dict.fromkeys(re.findall(r"[^\s,;]+", typed))]
    if not 0 < len(found) <= MAX_RECIPIENTS:
        raise InputError(f"Give from 1 to {MAX_RECIPIENTS} email addresses.")
    for each in found:
        try:
            validate_email(each)
        except forms.ValidationError:
            raise InputError(f"{each} is not an email address.") from None
    if not (settings.EMAIL_HOST and settings.PUBLIC_URL):
        raise InputError("To mail links, kbapp needs KBAPP_MAIL_URL and KBAPP_URL. Set them, and restart it.")
    return found


def _make_folder(url: str) -> None:
    """On saving, and never at a delivery, when a missing folder may be a volume that is not mounted."""
    if (parts := addresses.split(url)).scheme == "file":
        try:
            Path(unquote(parts.path)).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"The folder could not be made: {error.strerror}.") from None
