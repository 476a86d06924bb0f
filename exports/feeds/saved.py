"""Saved exports, which are schedules of an export job.

With "only changes" the schedule runs ExportChanges on a stream of its own, and keeps the export
that it was made from in params["full_export"].
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlencode

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404

from accounts import audit
from accounts.models import User
from catalog.forms import search_for
from catalog.keys import AUTHORITY, BIB
from catalog.search.keywords import DELETED, SUPPRESSED
from changes.models import Stream
from common.errors import InputError
from exports.eholdings.jobs import ExportHoldings, has_titles
from exports.eholdings.selection import Selection
from exports.feeds import items, streams
from exports.feeds.destinations import outbox
from exports.feeds.destinations.models import Destination
from exports.feeds.jobs import ExportChanges
from exports.feeds.writing import PACKAGE_COLUMNS, formats_for
from exports.marc.columns import TABLE_FORMATS
from exports.marc.jobs import ExportMarc
from holdings.history.jobs import ExportTitleChanges
from jobs import kinds
from jobs.kinds import Params
from jobs.models import UNFINISHED, Job, Schedule
from jobs.submit import submit

RECORD_ITEMS = {BIB: items.Bibs.name, AUTHORITY: items.Authorities.name, "": items.Records.name}


class Export(NamedTuple):
    kind: str
    params: Params

    @classmethod
    def of(cls, source: Job | Schedule) -> "Export":
        """The export as it was first asked for, before any "only changes"."""
        return cls(*source.params.get("full_export", (source.kind, source.params)))

    def describe(self) -> str:
        return kinds.get(self.kind).describe(self.params)

    @property
    def is_of_items(self) -> bool:
        """Whether it exports titles, packages or records. A report cannot be limited to changes."""
        return self.kind in (ExportHoldings.name, ExportMarc.name)

    def suggested_name(self) -> str:
        """Short, since a stream's files are named after it."""
        if self.kind == ExportHoldings.name:
            return Selection.from_params(self.params).subject
        return ExportTitleChanges.label if self.kind == ExportTitleChanges.name else self.describe()


class Incremental(NamedTuple):
    """How to send only an export's changes: a stream's settings, and ExportChanges' options."""

    items: str
    filter: str
    options: Params
    drops_package_fields: bool = False
    # Whether a title that the export has once is sent for each of its packages.
    splits_titles: bool = False


def _export_kinds() -> list[str]:
    return [name for name, kind in kinds.registry.items() if kind.is_export]


def export_job(job_id: int) -> Job:
    return get_object_or_404(Job, pk=job_id, kind__in=_export_kinds())


def saved_exports() -> QuerySet[Schedule]:
    latest = Prefetch("jobs", Job.objects.order_by("-pk")[:1], to_attr="latest_jobs")
    return (
        Schedule.objects.filter(kind__in=_export_kinds())
        .select_related("owner", "destination__server")
        .prefetch_related(latest)
    )


def find(name: str) -> Schedule | None:
    return saved_exports().filter(name__iexact=name.strip()).first()


def named(name: str) -> Schedule:
    if found := find(name):
        return found
    raise InputError(f"There is no saved export named “{name}”. list_consumers lists them.")


def own_stream(schedule: Schedule) -> Stream | None:
    return Stream.objects.get(pk=schedule.params["stream"]) if "full_export" in schedule.params else None


def incremental(export: Export) -> Incremental | None:
    """None where the export is of a fixed list or of records that are not live, or its format cannot mark a change."""
    params = export.params
    if export.kind == ExportHoldings.name:
        selection = Selection.from_params(params)
        titles = has_titles(selection)
        kind = items.Holdings.name if titles else items.Packages.name
        if selection.format not in formats_for(kind):
            return None
        ids = {"package": selection.packages, "holding": [selection.holding] if selection.holding else []}
        search, fields = (selection.search, selection.title_fields) if titles else ("", selection.package_fields)
        filter_ = "&".join(filter(None, [urlencode(ids, doseq=True), search]))
        drops = titles and not set(selection.package_fields) <= set(PACKAGE_COLUMNS)
        contents = {"as_supplied": selection.as_supplied, "proxied": selection.proxied}
        splits = selection.format == "marc" and selection.joins_packages
        return Incremental(kind, filter_, {"format": selection.format, "fields": fields, **contents}, drops, splits)
    if export.kind == ExportMarc.name and params["source"] in ("all", "search"):
        query = params.get("search", {})
        is_of_live = query.get("status") not in (DELETED, SUPPRESSED) and not params.get("include_suppressed")
        if not is_of_live or params["format"] in TABLE_FORMATS or _names_a_status(params):
            return None
        filter_ = urlencode({key: value for key, value in query.items() if value and key != "status"})
        options = {name: params[name] for name in ("format", "dropped_tags", "drop_identifiers")}
        options |= {"rules": params["rules"]} if params.get("rules") else {}
        return Incremental(RECORD_ITEMS[params["record_type"]], filter_, options)
    return None


def _names_a_status(params: Params) -> bool:
    with suppress(InputError):  # Its next run says what is wrong with it.
        return "search" in params and search_for(params["record_type"], params["search"]).names_a_status
    return False


@transaction.atomic
def save(
    schedule: Schedule, export: Export, user: User | None, *, only_changes: bool, changes: Sequence[str] = ()
) -> None:
    """Turning "only changes" off drops its stream, since full runs would leave the markers behind."""
    if schedule.pk:  # The row lock prevents a lost update against a starting run or another edit.
        stored = get_object_or_404(Schedule.objects.select_for_update(no_key=True), pk=schedule.pk)
        schedule.params = stored.params
    stream = own_stream(schedule)
    schedule.kind, schedule.params = export
    if only_changes and (plan := incremental(export)):
        stream = stream or Stream(items=plan.items, filter=plan.filter)
        stream.name = schedule.name
        stream.save()
        schedule.kind = ExportChanges.name
        schedule.params = {**plan.options, "stream": stream.pk, "peek": False, "full_export": list(export)}
    schedule.save()
    if stream and not only_changes:
        streams.delete(stream, user)
    audit.record(user, "Saved export", schedule, changes)


@transaction.atomic
def delete(schedule: Schedule, user: User | None) -> None:
    stream = own_stream(schedule)
    audit.record(user, "Deleted saved export", schedule)
    for destination in Destination.objects.filter(schedule=schedule):
        outbox.remove(destination, user)
    schedule.delete()
    if stream and not streams.saved_exports_of(stream.pk).exists():
        streams.delete(stream, user)


@transaction.atomic
def run_now(schedule: Schedule, user: User | None) -> Job:
    """A run that is under way is the answer, since a second would find that the first had taken the changes."""
    schedule = get_object_or_404(Schedule.objects.select_for_update(no_key=True), pk=schedule.pk)
    if running := schedule.jobs.filter(status__in=UNFINISHED, ending="").first():
        return running
    return submit(schedule.kind, schedule.params, user, schedule=schedule)
