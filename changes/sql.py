"""The two statements behind the service: one finds changes, the other moves markers."""

from dataclasses import dataclass
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from changes.kinds import item_kind
from changes.models import Stream
from changes.types import StreamConfig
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
        SELECT item_id, CASE WHEN collection < %s THEN 0 ELSE version END AS version
        FROM changes_marker
        WHERE stream_id = %s AND (NOT retired OR collection < %s) {only_ids}
    ) AS marker ON marker.item_id = item.id
    LEFT JOIN LATERAL (
        SELECT * FROM ({all_items}) AS known (id, kind, version, label)
        WHERE item.id IS NULL AND known.id = marker.item_id
        OFFSET 0
    ) AS gone ON true
    WHERE item.version IS DISTINCT FROM marker.version AND coalesce(item.id, gone.id) IS NOT NULL
"""
MARK = """
    INSERT INTO changes_marker AS marker (stream_id, item_id, collection, version, retired)
    SELECT DISTINCT ON (item_id) %s, item_id, collection, version, type = 'DELETED'
    FROM ({changes}) AS change
    WHERE collection > %s
    ORDER BY item_id, collection DESC
"""
UNLESS_STALE = """
    ON CONFLICT (stream_id, item_id) DO UPDATE
    SET collection = excluded.collection, version = excluded.version, retired = excluded.retired
    WHERE marker.collection < excluded.collection
"""


@dataclass(frozen=True)
class Search:
    """A query for a stream's pending changes: item_id, kind, version, type and label."""

    stream_id: int
    collection: int
    sql: str
    params: tuple[Any, ...]


def search(source: int | StreamConfig, items: str | None = None, ids: range | list[int] | None = None) -> Search:
    collection = next_collection()  # first, so that a reset from here on outdates it
    stream = Stream.objects.get(pk=source.stream_id if isinstance(source, StreamConfig) else source)
    if items not in (None, stream.items, *stream.kind.subtypes):
        raise ValueError(f"A stream of {stream.items} holds no {items}.")
    all_items = item_kind(items or stream.items).all_items()
    some_items, only_ids = all_items, ""
    if isinstance(ids, range):
        some_items = all_items.filter(pk__gte=ids.start, pk__lt=ids.stop)
        only_ids = f"AND item_id >= {ids.start} AND item_id < {ids.stop}"
    elif ids is not None:
        some_items, only_ids = all_items.filter(pk__in=ids), f"AND item_id = ANY(ARRAY{ids}::bigint[])"
    filter_ = source.filter if isinstance(source, StreamConfig) else stream.filter
    current_sql, current_params = _select(stream.kind.current(some_items, filter_))
    all_sql, all_params = _select(all_items)
    sql = FIND.format(current=current_sql, all_items=all_sql, only_ids=only_ids)
    reset = stream.reset_collection
    return Search(stream.pk, collection, sql, (*current_params, reset, stream.pk, reset, *all_params))


def _select(items: QuerySet[Any]) -> tuple[str, tuple[Any, ...]]:
    columns = items.order_by().values_list("pk", "item_kind", "item_version", "item_label")
    try:
        return columns.query.sql_with_params()
    except EmptyResultSet:
        return "SELECT 0::bigint, ''::text, 0, ''::text WHERE false", ()


def next_collection() -> int:
    return int(fetch("SELECT nextval('changes_collection')")[0][0])


def mark(stream_id: int, changes: str, params: tuple[Any, ...]) -> None:
    """Consume the rows of a query that gives item_id, collection, version and type."""
    with transaction.atomic():
        # The lock keeps out other consumers, and a deletion of the stream or its markers.
        stream = Stream.objects.select_for_update().filter(pk=stream_id).first()
        if stream is None:
            return
        # A first delivery is the largest, and takes half the time with no conflicts to look for.
        sql = MARK.format(changes=changes) + (UNLESS_STALE if stream.markers.exists() else "")
        execute(sql, (stream_id, *params, stream.cleared_collection))
        stream.consumed_at = timezone.now()
        stream.save(update_fields=["consumed_at"])
