"""How every source stands, for the pages, the API and the digest."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models import Case, F, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, JSONObject, Now

from imports.sources.models import BLOCKING, Arrival, Source, State
from jobs import declarations


class Standing(models.TextChoices):
    FAILING = "failing"
    HELD = "held"
    SILENT = "silent"
    PAUSED = "paused"
    NEW = "new", "Not checked yet"
    OK = "ok", "Up to date"


TROUBLED = (Standing.FAILING, Standing.HELD, Standing.SILENT)
TONES = {Standing.FAILING: "error", Standing.HELD: "warning", Standing.SILENT: "warning", Standing.OK: "success"}


def sources() -> QuerySet[Any]:
    """Each with its `standing`, the `reason` for it, and its `last_load`."""
    arrivals = Arrival.objects.filter(source=OuterRef("pk"))
    blocking = arrivals.filter(state__in=BLOCKING).order_by("pk")[:1]
    loaded = arrivals.filter(state=State.LOADED, job__isnull=False).order_by("-pk")[:1]
    load = JSONObject(job="job_id", kind="job__kind", counts="job__counts", result="job__result")
    return (
        Source.objects.select_related("server", "schedule__owner", "package__provider")
        .alias(blocked=Subquery(blocking.values("state")))
        .annotate(
            reason=Coalesce(Subquery(blocking.values("problem")), F("problem")),
            last_load=Subquery(loaded.values(load=load)),
            standing=Case(
                When(blocked=State.HELD, then=Value(Standing.HELD)),
                When(Q(blocked__isnull=False) | ~Q(problem=""), then=Value(Standing.FAILING)),
                When(schedule__paused=True, then=Value(Standing.PAUSED)),
                When(silent_at__lt=Now(), then=Value(Standing.SILENT)),
                When(checked_at=None, then=Value(Standing.NEW)),
                default=Value(Standing.OK),
            ),
        )
    )


def tally() -> dict[Standing, int]:
    counts = Counter(sources().values_list("standing", flat=True))
    return {standing: counts[standing] for standing in Standing if counts[standing]}


def in_words(kind: str, counts: dict[str, int], result: dict[str, Any]) -> str:
    """What a load did, as `12 added, 3 withdrawn`."""
    names: Iterable[str] = declarations.get(kind).outcomes
    if kind == "load_kbart":
        names, counts = ("added", "updated", "withdrawn", "unchanged", "failed"), result | counts
    return ", ".join(f"{counts[name]:,} {name}" for name in names if counts.get(name))


def last_load_in_words(source: Any) -> str:
    load = source.last_load
    return in_words(load["kind"], load["counts"], load["result"]) if load else ""
