"""Whether everything is arriving and leaving, for the home page."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.template.defaultfilters import date, pluralize
from django.urls import reverse
from django.utils import timezone

from exports.feeds import consumers
from holdings.holdingsiq.models import Connection
from imports.sources import overview
from jobs import declarations, scheduler
from jobs.models import ACTIVE, Status

# A scheduler starts what is due within seconds.
LATE_AFTER = timedelta(minutes=15)


@dataclass
class Line:
    name: str
    url: str
    text: str
    # How many of its sources, syncs or consumers are in trouble.
    troubles: int = 0


@dataclass
class Direction:
    lines: list[Line]

    @property
    def troubles(self) -> int:
        return sum(line.troubles for line in self.lines)


def overall() -> dict[str, Direction]:
    late = scheduler.due_by(timezone.now() - LATE_AFTER)
    are_exports = [declarations.get(kind).is_export for kind in late.values_list("kind", flat=True)]
    return {
        "arriving": Direction([*_late(are_exports.count(False)), *_sources(), *_syncs()]),
        "leaving": Direction([*_late(are_exports.count(True)), *_consumers()]),
    }


def _late(count: int) -> Iterator[Line]:
    if count:
        text = f"{count:,} {pluralize(count, 'is,are')} overdue. The scheduler may have stopped."
        yield Line("Schedules", "", text, count)


def _sources() -> Iterator[Line]:
    if tally := overview.tally():
        text = ", ".join(f"{count:,} {standing.label.lower()}" for standing, count in tally.items())
        yield Line("Sources", reverse("sources:list"), text, sum(tally.get(each, 0) for each in overview.TROUBLED))


def _syncs() -> Iterator[Line]:
    for connection in Connection.objects.all():
        sync = connection.syncs.exclude(status__in=(*ACTIVE, Status.CANCELLED)).first()
        trouble = {Status.FAILED: "The last sync failed. ", Status.WAITING: "A sync needs a decision. "}
        problem = trouble.get(Status(sync.status), "") if sync else ""
        as_of = f"Holdings as of {_when(connection.synced_at)}." if connection.synced_at else "Not loaded yet."
        yield Line(connection.name, sync.get_absolute_url() if sync else "", problem + as_of, bool(problem))


def _consumers() -> Iterator[Line]:
    if everyone := consumers.everyone():
        troubled = sum(bool(each.problem) or each.last_run_failed for each in everyone)
        counts = {"in trouble": troubled, "in order": len(everyone) - troubled}
        text = ", ".join(f"{count:,} {label}" for label, count in counts.items() if count)
        yield Line("Consumers", reverse("feeds:consumers"), text, troubled)
        if arrived := [each.arrived_at for each in everyone if each.arrived_at]:
            yield Line("Last delivery", "", _when(max(arrived)))


def _when(moment: datetime) -> str:
    return date(timezone.localtime(moment), "Y-m-d H:i")
