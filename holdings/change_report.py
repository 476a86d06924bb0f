"""What loads and syncs added, changed and withdrew, as CSV."""

from collections.abc import Callable
from typing import IO

import orjson
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from common.spreadsheet import write_query
from holdings.models import HoldingChange, PackageLoad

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
