"""What loads and syncs added, changed and withdrew: as CSV, and for one title."""

from collections.abc import Callable
from typing import IO

import orjson
from django.db import connection
from django.db.models import OuterRef, QuerySet
from django.utils import timezone

from common.spreadsheet import write_query
from holdings.models import Holding, HoldingChange, PackageLoad

_COLUMNS = {
    "Job": "change.job_id",
    "Date": "%s::jsonb ->> change.job_id::text",
    "Change": "%s::jsonb ->> change.kind",
    "Provider": "provider.name",
    "Package": "package.name",
    "Title": "holding.publication_title",
    "Title Id": "holding.title_id",
    "Print identifier": "holding.print_identifier",
    "Online identifier": "holding.online_identifier",
    "Column": "coalesce(was.name, '')",
    "Was": "coalesce(was.value, '')",
    "Now": """CASE WHEN change.kind = 'withdrawn' AND holding.held AND NOT holding.withdrawn THEN 'Since returned'
        ELSE coalesce(change.new ->> was.name, '') END""",
}
_ROWS = f"""
    SELECT {", ".join(_COLUMNS.values())}
    FROM ({{changes}}) change
    JOIN holdings_holding holding ON holding.id = change.holding_id
    JOIN holdings_package package ON package.id = change.package_id
    JOIN holdings_provider provider ON provider.id = package.provider_id
    LEFT JOIN jsonb_each_text(change.old) WITH ORDINALITY was (name, value, place) ON true
    ORDER BY change.job_id, change.package_id, change.kind COLLATE "C", holding.sort_title, holding.id, was.place
"""


def write_changes(
    out: IO[bytes], changes: QuerySet[HoldingChange], progress: Callable[[int], None] = lambda done: None
) -> int:
    """A row for each title, or for each column that changed in it. Returns the number of rows."""
    loads = PackageLoad.objects.filter(job_id__in=changes.order_by().values("job_id")).distinct("job_id")
    dates = {str(load.job_id): f"{timezone.localtime(load.loaded_at):%Y-%m-%d %H:%M}" for load in loads}
    words = [orjson.dumps(each).decode() for each in (dates, dict(HoldingChange.Kind.choices))]
    select, params = changes.order_by().query.get_compiler(connection=connection, elide_empty=False).as_sql()
    return write_query(out, list(_COLUMNS), _ROWS.format(changes=select), [*words, *params], progress)


def latest_changes(holding: Holding, most: int = 10) -> list[tuple[str, HoldingChange]]:
    """For a title's page, newest first: what happened to it after it came, each with its label and `loaded_at`."""
    loads = holding.package.loads
    changes = holding.changes.annotate(loaded_at=loads.filter(job_id=OuterRef("job_id")).values("loaded_at")[:1])
    found = list(changes.exclude(kind=HoldingChange.Kind.ADDED).order_by("-job_id")[:most])
    if withdrawals := [change.job_id for change in found if change.kind == HoldingChange.Kind.WITHDRAWN]:
        # Additions are not indexed by holding, so they are looked up by job.
        gains = loads.filter(job_id__gt=min(withdrawals), added__gt=0).values_list("job_id", flat=True)
        found += changes.filter(kind=HoldingChange.Kind.ADDED, job_id__in=list(gains))
    found.sort(key=lambda change: -change.job_id)
    return [
        ("Returned" if each.kind == HoldingChange.Kind.ADDED else each.get_kind_display(), each)
        for each in found[:most]
    ]
