"""Feeds in the list of consumers."""

from collections.abc import Iterator, Mapping
from functools import partial

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.urls import reverse

from changes.types import ChangeType
from common.errors import InputError
from exports.feeds.consumers import Consumer
from exports.oai.models import WHOLE_FEED, Feed, Harvest

RESTORED = "kbapp was restored from a backup. Its harvesters must empty their copies and harvest everything again."


def gets(feed: Feed) -> str:
    try:
        return feed.stream.items_in_words
    except InputError as error:
        return str(error)


def as_consumers(_streams: Mapping[int, Consumer]) -> Iterator[Consumer]:
    harvests = _harvests(OuterRef("pk"))
    feeds = Feed.objects.select_related("stream").annotate(
        arrived_at=Subquery(harvests.filter(is_complete=True).values("answered_at")[:1]),
        failure=Subquery(harvests.values("problem")[:1]),
    )
    for feed in feeds:
        yield Consumer(
            feed.name,
            feed.get_absolute_url(),
            partial(gets, feed),
            "OAI-PMH feed",
            "" if feed.secret_digest else "Its address is revoked",
            feed.arrived_at,
            pending_url=reverse("oai:pending", args=[feed.pk]),
            problem=feed.problem or feed.failure or (RESTORED if feed.restored_at else ""),
            oai_feed=feed.pk,
        )


def pending(feed: Feed) -> dict[str, int]:
    """What a harvester that went on from the last complete harvest would get."""
    last = _harvests(feed.pk).filter(is_complete=True).first()
    if not last:
        return {ChangeType.NEW: feed.entries.filter(spec=WHOLE_FEED, deleted=False).count()}
    entries = feed.entries.filter(spec=last.arguments.get("set", WHOLE_FEED), stamp__gt=last.reached)
    return {"changed": entries.filter(deleted=False).count(), ChangeType.DELETED: entries.filter(deleted=True).count()}


def _harvests(feed: int | OuterRef) -> QuerySet[Harvest]:
    """Those that asked for records, the latest first."""
    return Harvest.objects.filter(Q(feed=feed), arguments__verb="ListRecords")
