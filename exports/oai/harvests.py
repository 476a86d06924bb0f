"""The log of harvests that a feed's page shows."""

from django.db.models.functions import Now

from common.text import storable
from exports.oai.arguments import TOKEN, Position
from exports.oai.models import Feed, Harvest

KEPT = 50


def note(
    feed: Feed,
    given: dict[str, str],
    harvester: str,
    end: Position,
    *,
    is_complete: bool = False,
    problem: str = "",
) -> int:
    """Record how far a harvest has got, and return its id. The counts come from its token, so a repeat adds nothing."""
    state = {
        "records": end.records,
        "deleted": end.deleted,
        "reached": min(end.until, feed.clock),
        "is_complete": is_complete,
        "problem": problem,
    }
    pk = end.harvest
    if TOKEN in given:
        feed.harvests.filter(pk=pk).update(answered_at=Now(), **state)
    else:
        pk = Harvest.objects.create(feed=feed, harvester=storable(harvester)[:200], arguments=given, **state).pk
        Harvest.objects.filter(pk__in=feed.harvests.values("pk")[KEPT:]).delete()
    # Some harvesters always give `until`, as the time at which they began.
    if is_complete and feed.restored_at and end.until >= feed.restored_at:
        in_full = feed.harvests.filter(pk=pk, started_at__gte=feed.restored_at, arguments__verb="ListRecords")
        if in_full.exclude(arguments__has_any_keys=["from", "set"]).exists():
            Feed.objects.filter(pk=feed.pk).update(restored_at=None)
    return pk
