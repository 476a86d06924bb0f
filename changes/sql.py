"""The two statements behind the service: one finds changes, the other moves markers."""

from collections.abc import Iterable
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection, transaction
from django.db.models import BooleanField, F, Func, QuerySet, Value
from django.utils import timezone

from changes import journal
from changes.kinds import ItemKind
from changes.models import Stream
from common.bulk import execute, fetch

# One pass over both sides finds all three types. It compares versions and never clocks, so it
# makes no difference when a transaction commits. Only a departed item is looked up again.
FIND = """
    SELECT coalesce(item.id, marker.item_id) AS item_id,
           coalesce(item.kind, gone.kind) AS kind,
           coalesce(item.version, gone.version) AS version,
           CASE WHEN item.id IS NULL THEN 'DELETED'
                WHEN marker.item_id IS NULL THEN 'NEW'
                ELSE 'MODIFIED' END AS type,
           coalesce(item.label, gone.label) AS label
    FROM ({current}) AS item (id, kind, version, label)
    FULL JOIN (
        SELECT item_id, CASE WHEN collection < {reset} THEN 0 ELSE version END AS version
        FROM {markers} WHERE NOT retired OR collection < {reset}
    ) AS marker ON marker.item_id = item.id
    LEFT JOIN LATERAL (
        SELECT * FROM ({all_items}) AS known (id, kind, version, label)
        WHERE item.id IS NULL AND known.id = marker.item_id
        OFFSET 0
    ) AS gone ON true
    WHERE item.version IS DISTINCT FROM marker.version AND coalesce(item.id, gone.id) IS NOT NULL
"""
MARKERS = "(SELECT * FROM changes_marker WHERE stream_id = {} AND {}) AS markers"
# OFFSET 0 is an optimisation fence. With no statistics yet of a new stream, the planner would scan all its markers.
LISTED_MARKERS = """
    unnest('{1}'::bigint[]) AS wanted,
    LATERAL (SELECT * FROM changes_marker WHERE stream_id = {0} AND item_id = wanted OFFSET 0) AS markers
"""
MARK = """
    INSERT INTO changes_marker AS marker (stream_id, item_id, collection, version, retired)
    SELECT %s, item_id, collection, version, type = 'DELETED' FROM ({changes}) AS change WHERE collection > %s
"""
UNLESS_STALE = """
    ON CONFLICT (stream_id, item_id) DO UPDATE
    SET collection = excluded.collection, version = excluded.version, retired = excluded.retired
    WHERE marker.collection < excluded.collection
"""
# Moved markers are journalled, since another filter on the same markers may now find those items pending.
NOTED = """
    WITH marked AS ({mark} RETURNING item_id, collection)
    INSERT INTO changes_journalentry (topic, collection, size, item_ids)
    SELECT %s, collection, count(*), array_agg(item_id) FROM marked GROUP BY collection
"""


def find(stream: Stream, kind: ItemKind, filter_: str, ids: range | list[int] | None) -> str:
    """A query, with no parameters, for the pending changes to these items or to all."""
    some_items = all_items = kind.all_items()
    markers = MARKERS.format(stream.pk, "true")
    if isinstance(ids, range):
        some_items = all_items.filter(pk__gte=ids.start, pk__lt=ids.stop)
        markers = MARKERS.format(stream.pk, f"item_id >= {ids.start} AND item_id < {ids.stop}")
    elif ids is not None:
        some_items, markers = among(all_items, ids), LISTED_MARKERS.format(stream.pk, journal.array_literal(ids))
    return FIND.format(
        current=_select(stream.kind.current(some_items, filter_)),
        all_items=_select(all_items),
        markers=markers,
        reset=stream.reset_collection,
    )


def among(items: QuerySet[Any], ids: Iterable[int]) -> QuerySet[Any]:
    """As `pk__in`, which takes longer to build than to run."""
    any_id = Func(Value(journal.array_literal(ids)), template="ANY(%(expressions)s::bigint[])")
    return items.filter(Func(F("pk"), any_id, function="", arg_joiner=" = ", output_field=BooleanField()))


def _select(items: QuerySet[Any]) -> str:
    columns = items.order_by().values_list("pk", "item_kind", "item_version", "item_label")
    try:
        return str(connection.ops.compose_sql(*columns.query.sql_with_params()))  # type: ignore[attr-defined]
    except EmptyResultSet:
        return "SELECT 0::bigint, ''::text, 0, ''::text WHERE false"


def next_collection() -> int:
    return int(fetch("SELECT nextval('changes_collection')")[0][0])


def mark(stream_id: int, changes: str, params: tuple[Any, ...]) -> None:
    """Consume the rows of a query that gives item_id, collection, version and type, with one row for each item."""
    with transaction.atomic():
        # The lock keeps out other consumers, and a deletion of the stream or its markers.
        stream = Stream.with_internal.select_for_update().filter(pk=stream_id).first()
        if stream is None:
            return
        # A first delivery is the largest, and takes half the time with no conflicts to look for.
        sql = MARK.format(changes=changes) + (UNLESS_STALE if stream.markers.exists() else "")
        topic = journal.markers_topic(stream_id)
        execute(NOTED.format(mark=sql), (stream_id, *params, stream.cleared_collection, topic))
        stream.consumed_at = timezone.now()
        stream.save(update_fields=["consumed_at"])
