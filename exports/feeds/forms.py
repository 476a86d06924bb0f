from contextlib import suppress
from typing import Any
from urllib.parse import urlencode, urlsplit

from django import forms
from django.http import QueryDict
from django.urls import Resolver404, resolve

from accounts import audit
from accounts.models import Role, User
from catalog.forms import QueryField, SavedSearchField, search_for
from catalog.search.keywords import DELETED, LIVE, SUPPRESSED
from catalog.search.models import SavedSearch
from changes.kinds import ITEM_KINDS
from changes.models import Stream
from common.errors import InputError
from exports.eholdings.formats import FORMATS
from exports.eholdings.forms import ContentsForm
from exports.feeds import items, saved, streams
from exports.feeds.destinations import outbox
from exports.feeds.jobs import ExportChanges
from exports.feeds.writing import ChangesParams, formats_for
from jobs.forms import WhenForm
from jobs.models import Job, Schedule
from jobs.submit import submit

ONLY_LIVE = "A stream follows live records, and tells of their deletion. Search for live ones."
# In a page's address, but no part of what it searches for.
PAGING_KEYS = ("after", "before", "cursor", "page")
# The pages whose address makes a filter, each with the key that takes the number in its path.
PAGES = {
    items.Holdings.name: {"holdings:titles": "", "holdings:package": "package", "holdings:holding": "holding"},
    items.Packages.name: {"holdings:packages": "", "holdings:package": "package"},
    items.Bibs.name: {"catalog:bibs": ""},
    items.Authorities.name: {"catalog:authorities": ""},
    items.Records.name: {"catalog:bibs": "", "catalog:authorities": ""},
}


class StreamForm(forms.Form):
    name = forms.CharField(max_length=200, help_text="Usually whoever takes delivery, such as Discovery index.")
    items = forms.ChoiceField(
        label="Follows", choices=lambda: [(name, kind.label) for name, kind in ITEM_KINDS.items()]
    )
    filter = forms.CharField(
        required=False,
        max_length=5000,
        help_text="Optional. Run a search of packages, titles, bibs or authorities, and paste the page's address here.",
    )
    query = QueryField(required=False, help_text='Optional, for bibs or authorities: 856$u contains "ezproxy".')
    saved = SavedSearchField(label="Saved search")

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if Stream.objects.filter(name__iexact=name).exists():
            raise forms.ValidationError("There is already a stream with this name.")
        return name

    def clean(self) -> None:
        given = self.cleaned_data
        added = {name: value for name in ("query", "saved") if (value := given.pop(name, ""))}
        if "items" not in given or "filter" not in given:
            return
        kind = ITEM_KINDS[given["items"]]
        try:
            query = QueryDict(_query_string(given["filter"], kind.name), mutable=True)
            query.update(added)
            if "saved" in query:  # By its id, which outlasts a new name.
                query.setlist("saved", [str(SavedSearch.named(key).pk) for key in query.getlist("saved")])
            given["filter"] = urlencode(list(query.lists()), doseq=True)
            kind.current(kind.all_items().none(), given["filter"])
            if isinstance(kind, items.CatalogueItems) and search_for(kind.record_types[0], query).status != LIVE:
                raise InputError(ONLY_LIVE)
        except InputError as error:
            field = next(iter(added), "filter")
            self.add_error(field, str(error).removeprefix(f"{field}: "))

    def save(self, user: User | None) -> Stream:
        stream = Stream.objects.create(**self.cleaned_data)
        audit.record(user, "Created stream", stream)
        return stream


def _query_string(typed: str, items_name: str) -> str:
    """A filter from a query string, or from the address of a page that lists these items."""
    if typed.startswith(("http://", "https://", "/")):
        query = _query_of_page(typed, items_name)
    else:
        query = QueryDict(typed.removeprefix("?"))
    return urlencode([(key, value) for key, values in query.lists() for value in values if value])


def _query_of_page(address: str, items_name: str) -> QueryDict:
    page = None
    with suppress(Resolver404, ValueError):
        page = resolve(urlsplit(address).path)
    if page is None or page.view_name not in PAGES[items_name]:
        raise InputError(f"That is not the address of a search of {ITEM_KINDS[items_name].label.lower()}.")
    query = QueryDict(urlsplit(address).query, mutable=True)
    if query.pop("status", None) in ([DELETED], [SUPPRESSED]):
        raise InputError(ONLY_LIVE)
    for key in PAGING_KEYS:
        query.pop(key, None)
    if key := PAGES[items_name][page.view_name]:
        query[key] = str(page.kwargs["pk"])
    return query


def first_admin() -> User | None:
    """Who hears of the failures of what a command made."""
    return User.objects.filter(is_active=True, role=Role.ADMIN).order_by("pk").first()


class ExportChangesForm(ContentsForm):
    format = forms.ChoiceField(required=False)
    peek = forms.BooleanField(label="Only look: leave these changes pending", required=False)

    def __init__(self, stream: Stream, data: Any = None, *, peek: bool = False) -> None:
        super().__init__(data, initial={"peek": peek})
        self.stream = stream
        self.formats = formats_for(stream.items)
        self.formats_for_readers = [
            name for name in self.formats if stream.items == items.Holdings.name and FORMATS[name].fixed_fields
        ]
        self.fields["format"] = forms.ChoiceField(required=False, choices=self.formats)

    def start(self, user: User | None, *, to_folder: bool = False) -> Job:
        if not self.cleaned_data["peek"]:
            outbox.check_may_consume(self.stream.pk)
        params = self._params(to_folder=to_folder)
        # The saved export's profile still applies, or the consumer would get the fields that it leaves out.
        if (owner := self._owner()) and "full_export" in owner.params:
            params["full_export"] = owner.params["full_export"]
        return submit(ExportChanges, params, user)

    def saved_export(self, user: User | None) -> Schedule:
        """The one that takes the stream's changes. If there is none, it is made with these choices."""
        if found := self._owner():
            return found
        if saved.find(self.stream.name):
            raise InputError(f"Another saved export is named “{self.stream}”. Rename that first.")
        schedule = Schedule(name=self.stream.name, owner=user or first_admin())
        export = saved.Export(ExportChanges.name, {**self._params(), "peek": False})
        saved.save(schedule, export, user, only_changes=False)
        return schedule

    def _owner(self) -> Schedule | None:
        return streams.saved_exports_of(self.stream.pk).filter(params__peek=False).first()

    def _params(self, *, to_folder: bool = False) -> ChangesParams:
        format_name = self.cleaned_data["format"] or next(iter(self.formats))
        contents = self.contents(format_name)
        return {
            "stream": self.stream.pk,
            "format": format_name,
            "as_supplied": contents["as_supplied"],
            "proxied": contents["proxied"],
            "peek": self.cleaned_data["peek"],
            "to_folder": to_folder,
        }


class SavedExportForm(WhenForm):
    name = forms.CharField(max_length=200)
    only_changes = forms.BooleanField(
        label="Only changes since the last run",
        required=False,
        help_text="The first run sends everything as new. Later runs send what is new, modified or deleted.",
    )
    paused = forms.BooleanField(label="Pause the schedule", required=False)

    def __init__(self, source: Job | Schedule, data: Any = None) -> None:
        """From a job it makes a saved export, and from a saved export it changes it."""
        self.export = saved.Export.of(source)
        self.schedule = source if isinstance(source, Schedule) else Schedule(name=self.export.suggested_name()[:200])
        self.stream = saved.own_stream(self.schedule)
        initial = {"name": self.schedule.name, "paused": self.schedule.paused, "only_changes": bool(self.stream)}
        super().__init__(data, initial=initial | self.initial_for(self.schedule.cron))
        self.incremental = saved.incremental(self.export)

    def clean(self) -> dict[str, Any]:
        data = super().clean()
        name = data.get("name", "")
        if saved.saved_exports().filter(name__iexact=name).exclude(pk=self.schedule.pk).exists():
            self.add_error("name", "There is already a saved export with this name.")
        elif data.get("only_changes"):
            if not self.incremental:
                self.add_error("only_changes", "This export cannot be limited to changes.")
            elif Stream.objects.filter(name__iexact=name).exclude(pk=self.stream.pk if self.stream else 0).exists():
                self.add_error("name", "There is already a stream with this name.")
        return data

    def save(self, user: User | None) -> Schedule:
        schedule, data = self.schedule, self.cleaned_data
        schedule.name, schedule.cron = data["name"], data["cron"]
        schedule.paused = data["paused"] and bool(schedule.cron)
        schedule.owner = schedule.owner or user or first_admin()
        changes = audit.changes_in(self) if schedule.pk else []
        saved.save(schedule, self.export, user, only_changes=data["only_changes"], changes=changes)
        return schedule
