"""Feeds in the list of consumers."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from functools import partial

from django.db.models import OuterRef, QuerySet, Subquery
from django.urls import reverse

from changes.types import ChangeType
from common.errors import InputError
from exports.feeds.consumers import Consumer
from exports.oai.models import WHOLE_FEED, Feed, Harvest

RESTORED = "kbapp was restored from a backup. Its harvesters must empty their copies and harvest everything again."


def gets(feed: Feed) -> str:
    try:
        return "; ".join(filter(None, [feed.stream.kind.label, feed.stream.filter_in_words]))
    except InputError as error:
        return str(error)


def as_consumers(_streams: Mapping[int, Consumer]) -> Iterator[Consumer]:
    arrived = Subquery(_complete_harvests(OuterRef("pk")).values("answered_at")[:1])
    for feed in Feed.objects.select_related("stream").annotate(arrived_at=arrived):
        yield Consumer(
            feed.name,
            feed.get_absolute_url(),
            partial(gets, feed),
            "OAI-PMH feed",
            "" if feed.secret_digest else "Its address is revoked",
            feed.arrived_at,
            pending_url=reverse("oai:pending", args=[feed.pk]),
            problem=feed.problem or (RESTORED if feed.restored_at else ""),
            stream=feed.stream_id,
            oai_feed=feed.pk,
        )


def pending(feed: Feed) -> dict[str, int]:
    """What a harvester that went on from the last complete harvest would get."""
    entries = feed.entries.filter(spec=WHOLE_FEED)
    since: datetime | None = _complete_harvests(feed.pk).values_list("started_at", flat=True).first()
    if not since:
        return {ChangeType.NEW: entries.filter(deleted=False).count()}
    entries = entries.filter(stamp__gte=since)
    return {"changed": entries.filter(deleted=False).count(), ChangeType.DELETED: entries.filter(deleted=True).count()}


def _complete_harvests(feed: int | OuterRef) -> QuerySet[Harvest]:
    """The latest first."""
    return Harvest.objects.filter(feed=feed, is_complete=True, arguments__verb="ListRecords")
