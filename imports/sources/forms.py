from collections.abc import Mapping
from typing import Any, Self

from django import forms
from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from accounts import audit
from accounts.models import Role, User
from common import secrets
from common.encodings import EncodingField
from common.errors import InputError
from holdings.forms.fields import NameField
from holdings.kbart.forms import DATE_ORDERS
from holdings.loading import package_named
from imports.models import MAX_NAME
from imports.profiles.stock import DEFAULT
from imports.sources import choosing, harvesting, loads
from imports.sources.jobs import FetchSource
from imports.sources.models import IDS_TO_DELETE, OPEN, Source
from imports.sources.rules import RulesField
from jobs.forms import WhenForm
from jobs.models import UNFINISHED, Schedule
from transfers import addresses, folder
from transfers.servers import connecting
from transfers.servers.forms import SignInForm, check_address, initial_server

Kind = Source.Kind
_COPIED = (
    "name",
    "kind",
    "approve_each",
    "remove_loaded",
    "date_order",
    "encoding",
    "record_set",
    "complete",
    "oai_set",
    "oai_prefix",
)
_SECRET = ("url", "username", "password", "header")


class SourceForm(WhenForm, SignInForm):
    name = NameField(max_length=100)
    url = forms.CharField(
        label="Address",
        max_length=4000,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
        help_text="It begins with https://, http://, sftp://, ftps://, ftp:// or s3://, or is the path of a folder. "
        "{date} stands for a date such as 2027-01-31, and {date:%Y%m} for one such as 202701.",
    )
    kind = forms.ChoiceField(label="It delivers", choices=Kind.choices, initial=Kind.TITLE_LIST)
    provider = NameField(max_length=200, required=False)
    package = NameField(max_length=200, required=False, help_text="The first list makes it, if it is new.")
    pattern = forms.CharField(
        label="File names", required=False, max_length=200, help_text="For a folder, such as *_AllTitles_*.txt."
    )
    date_order = forms.ChoiceField(label="Order of dates", choices=DATE_ORDERS.items(), required=False)
    encoding = EncodingField()
    rules = RulesField()
    record_set = NameField(max_length=MAX_NAME, required=False, help_text="It keeps these records together.")
    complete = forms.BooleanField(
        label="Each file has the whole set: withdraw the set’s records that are not in it", required=False
    )
    oai_set = forms.CharField(label="OAI-PMH set", required=False, max_length=500)
    oai_prefix = forms.CharField(
        label="Metadata prefix", required=False, max_length=100, help_text=f"{harvesting.DEFAULT_FORMAT}, if empty."
    )
    approve_each = forms.BooleanField(label="Make a dry run of every file, and wait for approval", required=False)
    remove_loaded = forms.BooleanField(label="Remove each file from the server once it is loaded", required=False)
    paused = forms.BooleanField(label="Pause the schedule", required=False)
    owner = forms.ModelChoiceField(
        User.objects.filter(is_active=True, role__gte=Role.CATALOGUER),
        to_field_name="username",
        required=False,
        empty_label="Nobody",
        help_text="Who gets mail about failures and holds.",
    )

    def __init__(self, data: Mapping[str, Any] | None, source: Source | None, user: User | None) -> None:
        super().__init__(data, initial=_initial(source, user))
        self.source, self.user = source, user
        if source:
            self.fields["url"].required = False
            self.fields["url"].help_text = f"Leave it empty to keep {source.shown_url}"

    @classmethod
    def with_changes(cls, changes: Mapping[str, Any], source: Source | None, user: User | None) -> Self:
        """For the API, commands and CSV files, which give only some fields. `profile` and `pattern` make one rule."""
        data = _initial(source, user) | {name: value for name, value in changes.items() if value is not None}
        if changes.get("cron") is not None:
            data["repeat"] = "cron" if changes["cron"] else ""
        if not source and not changes.get("kind") and any(map(changes.get, ("profile", "rules", "record_set"))):
            data["kind"] = Kind.MARC
        if not changes.get("rules") and (changes.get("profile") or changes.get("pattern")):
            first, *others = data["rules"]
            if others:
                raise InputError(f"{source} has several patterns. Give them all, as rules.")
            data["rules"] = [{name: changes.get(name) or first[name] for name in ("pattern", "profile")}]
        return cls(data, source, user)

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Source.objects.filter(name__iexact=name).exclude(pk=self.source.pk if self.source else 0).exists():
            raise forms.ValidationError("Another source has this name.")
        return name

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        try:
            if url and ":" not in choosing.DATE.sub("", url):
                url = folder.address(url, settings.SOURCE_FOLDERS)
            url = url or (self.source.url if self.source else "")
            check_address(choosing.on_day(url, timezone.localdate()), settings.SOURCE_FOLDERS)
            if "{" in addresses.split(url).netloc:
                raise InputError("The host's name cannot hold a date.")
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return url

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        if data.get("kind") == Kind.TITLE_LIST:
            self.errors.pop("rules", None)
            data.update(rules=[{"pattern": data.get("pattern") or "*", "profile": ""}], record_set="", complete=False)
            for name in ("provider", "package"):
                if not data.get(name) and name not in self.errors:
                    self.add_error(name, "A title list needs this.")
        if not self.errors:
            self._clean_delivery(data)
        if not self.errors:
            self.choose_server()
        return data

    def _clean_delivery(self, data: dict[str, Any]) -> None:
        is_web = addresses.split(data["url"]).scheme in addresses.WEB
        has_ids = any(rule["profile"] == IDS_TO_DELETE for rule in data["rules"])
        if data["kind"] != Kind.TITLE_LIST:
            data.update(provider="", package="")
        if data["kind"] == Kind.OAI:
            data.update(record_set=data["record_set"] or data["name"], complete=False, rules=data["rules"][:1])
            if has_ids:
                self.add_error("rules", "A harvest needs a job profile. Its deletes apply by themselves.")
            if not is_web:
                self.add_error("url", "An OAI-PMH repository has a web address.")
        elif not data["record_set"] and (data["complete"] or has_ids):
            self.add_error("record_set", "A complete file, or a file of IDs to delete, needs a record set.")
        if is_web and data["remove_loaded"]:
            self.add_error("remove_loaded", "A file cannot be removed from a web address.")
        if self.source and self._is_retargeted() and self.source.arrivals.filter(state__in=OPEN).exists():
            self.add_error(None, "Files of this source are waiting. Settle them before changing where they load.")

    def _is_retargeted(self) -> bool:
        names = ("kind", "provider", "package", "record_set")
        return any(self.cleaned_data[name].lower() != self.initial[name].lower() for name in names)

    def save(self) -> Source:
        try:
            return self._save()
        except IntegrityError:
            raise InputError("Another source has just been given this name.") from None

    @transaction.atomic
    def _save(self) -> Source:
        data, source = self.cleaned_data, loads.lock(self.source.pk) if self.source else Source()
        if source.pk and self._is_retargeted():  # The new package or set has had none of the files.
            source.arrivals.all().delete()
            source.harvest_from = ""
        if source.pk and (self.data.get("url") or {"oai_set", "oai_prefix"} & set(self.changed_data)):
            source.harvest_from, source.reached_at = "", None
        if not self.chosen_server.pk:
            self.chosen_server.save()
        schedule = source.schedule if source.pk else Schedule.objects.create(kind=FetchSource.name)
        for name in (*_COPIED, "rules"):
            setattr(source, name, data[name])
        source.server, source.schedule = self.chosen_server, schedule
        source.encrypted_url, source.shown_url = secrets.encrypt(data["url"]), addresses.shown(data["url"])
        source.provider_name, source.package_name = data["provider"], data["package"]
        source.package = package_named(("", data["provider"], "", data["package"])) if data["package"] else None
        source.save()
        schedule.name, schedule.params = source.name, {"source": source.pk}
        schedule.cron, schedule.paused, schedule.owner = data["cron"], data["paused"], data["owner"]
        schedule.save()
        if self.source:
            connecting.forget_unused(self.source.server.origin)
        self._audit(source)
        return source

    def _audit(self, source: Source) -> None:
        changes = [source.shown_url]
        if self.source:
            changes = audit.changes_between(self.initial, _initial(source, None))
            changes += [f"{name} set" for name in _SECRET if self.data.get(name)]
        audit.record(self.user, "Changed source" if self.source else "Added source", source, changes)


def _initial(source: Source | None, user: User | None) -> dict[str, Any]:
    rules = [{"pattern": "*", "profile": DEFAULT}]
    if not source:
        owner = user or User.objects.filter(is_active=True, role=Role.ADMIN).order_by("pk").first()
        start = {"kind": Kind.TITLE_LIST, "rules": rules, "owner": owner and owner.username}
        return start | WhenForm.initial_for("0 6 * * *")
    package, schedule, is_list = source.package, source.schedule, source.kind == Kind.TITLE_LIST
    return {
        **{name: getattr(source, name) for name in _COPIED},
        **WhenForm.initial_for(schedule.cron),
        "server": initial_server(source.server),
        "provider": package.provider.name if package else source.provider_name,
        "package": package.name if package else source.package_name,
        "pattern": source.rules[0]["pattern"] if is_list else "",
        "rules": rules if is_list else source.rules,
        "paused": schedule.paused,
        "owner": schedule.owner and schedule.owner.username,
    }


@transaction.atomic
def delete(source: Source, user: User | None) -> None:
    """What it loaded stays. Its server goes too, with its secrets, unless something else uses it."""
    source = loads.lock(source.pk)
    if job := source.schedule.jobs.filter(status__in=UNFINISHED).first():
        raise InputError(f"{job} is fetching from this source. Wait for it, or cancel it.")
    audit.record(user, "Deleted source", source)
    source.delete()
    source.schedule.delete()
    connecting.forget_unused(source.server.origin)
