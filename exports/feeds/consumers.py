"""The one list of everyone who gets files or changes: saved exports, streams, and whatever else adds a lister."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from django.db.models import Count, OuterRef, Subquery
from django.urls import reverse

from changes.models import Stream
from common.errors import InputError
from exports.feeds import restores, saved
from exports.feeds.destinations.models import OPEN, Delivery, Destination
from jobs.models import COMPLETED, Job, JobFile, Schedule, Status


@dataclass
class Consumer:
    name: str
    url: str
    # Lazy, since describing a filter runs queries that the home page has no use for.
    gets: Callable[[], str]
    where: str
    when: str = ""
    arrived_at: datetime | None = None
    # The htmx fragment that counts its pending changes.
    pending_url: str = ""
    problem: str = ""
    # Runs whose files it has yet to get.
    waiting: int = 0
    saved_export: Schedule | None = None
    stream: int | None = None
    server: int | None = None
    oai_feed: int | None = None

    @property
    def contents(self) -> str:
        try:
            return self.gets()
        except InputError as error:
            return str(error)

    @property
    def last_run_failed(self) -> bool:
        return any(job.status == Status.FAILED for job in getattr(self.saved_export, "latest_jobs", ()))


def everyone() -> list[Consumer]:
    """A stream that a saved export sends is listed once, as that."""
    streams = {each.pk: _of_stream(each) for each in Stream.objects.select_related("ahead")}
    not_downloaded = Job.objects.filter(files__kept_until=JobFile.Until.DOWNLOADED).distinct()
    for stream_id, count in Counter(each[1] for each in not_downloaded.values_list("pk", "params__stream")).items():
        if stream_id in streams:
            streams[stream_id].waiting = count
    found = [each for lister in LISTERS for each in lister(streams)]
    sent = {each.stream for each in found}
    found += [each for pk, each in streams.items() if pk not in sent]
    return sorted(found, key=lambda each: each.name.casefold())


def troubled() -> list[Consumer]:
    return [each for each in everyone() if each.problem]


def describe(schedule: Schedule) -> str:
    if "stream" not in schedule.params:
        return saved.Export.of(schedule).describe()
    if "full_export" in schedule.params:
        return f"Only changes: {saved.Export.of(schedule).describe()}"
    stream = Stream.objects.get(pk=schedule.params["stream"])
    return f"Only looks at the changes for {stream}" if schedule.params["peek"] else _describe_stream(stream)


def _describe_stream(stream: Stream) -> str:
    return f"Only changes: {stream.items_in_words}"


def _saved_exports(streams: Mapping[int, Consumer]) -> Iterator[Consumer]:
    runs = Job.objects.filter(schedule=OuterRef("pk"), status__in=COMPLETED).order_by("-pk")
    undelivered = Delivery.objects.filter(destination__schedule=OuterRef("pk"), state__in=OPEN).order_by()
    schedules = saved.saved_exports().annotate(
        completed_at=Subquery(runs.values("ended_at")[:1]),
        undelivered=Subquery(undelivered.values("destination").annotate(count=Count("pk")).values("count")),
    )
    for schedule in schedules:
        consumer = Consumer(
            schedule.name,
            reverse("feeds:saved_detail", args=[schedule.pk]),
            partial(describe, schedule),
            "Export manager",
            "Paused" if schedule.paused else schedule.when,
            schedule.completed_at,
            saved_export=schedule,
        )
        if schedule.params.get("peek") is False and (stream := streams.get(schedule.params["stream"])):
            for name in ("stream", "arrived_at", "pending_url", "problem", "waiting"):
                setattr(consumer, name, getattr(stream, name))
        destination: Destination | None = getattr(schedule, "destination", None)
        if destination:
            consumer.where, consumer.server = destination.place, destination.server_id
            consumer.arrived_at, consumer.waiting = destination.arrived_at, schedule.undelivered or 0
            consumer.problem = consumer.problem or destination.problem
        yield consumer


def _of_stream(stream: Stream) -> Consumer:
    return Consumer(
        stream.name,
        reverse("feeds:stream", args=[stream.pk]),
        partial(_describe_stream, stream),
        "Collected by a script or by hand",
        arrived_at=stream.consumed_at,
        pending_url=reverse("feeds:pending", args=[stream.pk]),
        problem=restores.AHEAD if hasattr(stream, "ahead") else "",
        stream=stream.pk,
    )


# Each is given the streams by id. Other apps add theirs from their apps.py.
LISTERS: list[Callable[[Mapping[int, Consumer]], Iterable[Consumer]]] = [_saved_exports]
