"""Find what is new, modified or deleted since a stream last took delivery.

    collector = MemoryCollector()
    collect_changes(stream.pk, collector)
    deliver(collector.changes)
    consume_changes(collector.changes)

Collecting alters nothing, so a consumer that fails before it consumes gets the changes again.
Wherever a stream's id is taken, a StreamConfig may stand in to give another filter.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from django.db import connection, transaction
from django.db.models import Max

from changes import sql
from changes.models import Stream
from changes.types import Change, ChangeType, Collector, StreamConfig
from common.bulk import batched

BATCH_SIZE = 10_000
TYPES = {change_type.value: change_type for change_type in ChangeType}


def collect_changes(
    stream: int | StreamConfig,
    collector: Collector,
    *,
    items: str | None = None,
    batch_size: int = BATCH_SIZE,
) -> None:
    """Pass every pending change to `collector` in batches, all as of one moment.

    `items` narrows a stream to one of its subtypes, such as `bibs` in a stream of `records`.
    """
    for batch in _batches(sql.search(stream, items), "", batch_size):
        collector(batch)


def change_for_item(stream: int | StreamConfig, item_id: int) -> Change | None:
    """NEW or MODIFIED, or None if the item is up to date or is not in the stream."""
    return next(_changes(sql.search(stream, ids=range(item_id, item_id + 1)), "WHERE type <> 'DELETED'"), None)


def change_for_removed_item(stream: int | StreamConfig, item_id: int) -> Change | None:
    """DELETED, or None if the item is still there or the stream never had it."""
    return next(_changes(sql.search(stream, ids=range(item_id, item_id + 1)), "WHERE type = 'DELETED'"), None)


def changes_for_removed_items(stream: int | StreamConfig) -> Iterator[Change]:
    return _changes(sql.search(stream), "WHERE type = 'DELETED'")


def page_of_changes(stream_id: int, limit: int, after: int = 0) -> list[Change]:
    """The first pending changes to items whose id is above `after`, in the order of the ids."""
    last = Stream.objects.get(pk=stream_id).kind.all_items().model.objects.aggregate(id=Max("pk", default=0))["id"]
    page: list[Change] = []
    # Ever wider ranges of ids, so that paging through many changes does not read every item for each page.
    ids = range(after + 1, after + 1 + 2 * limit)
    while len(page) < limit and ids.start <= last:
        page += _changes(sql.search(stream_id, ids=ids), f"ORDER BY item_id LIMIT {limit - len(page)}")
        ids = range(ids.stop, ids.stop + 10 * len(ids))
    return page


def count_changes(stream: int | StreamConfig) -> dict[ChangeType, int]:
    return preview_changes(stream, 0)[0]


def preview_changes(stream: int | StreamConfig, limit: int) -> tuple[dict[ChangeType, int], list[Change]]:
    """The number of each type, and the first few changes, for one pass over the items."""
    search = sql.search(stream)
    first = f"ARRAY(SELECT item_id FROM change ORDER BY 1 LIMIT {limit})" if limit else "NULL"
    with connection.cursor() as cursor:
        changes = f"WITH change AS (SELECT item_id, type FROM ({search.sql}) AS found)"
        cursor.execute(f"{changes} SELECT type, count(*), {first} FROM change GROUP BY 1", search.params)
        rows = cursor.fetchall()
    counts = dict.fromkeys(ChangeType, 0) | {TYPES[name]: count for name, count, _ in rows}
    return counts, [*_changes(sql.search(stream, ids=rows[0][2]), "ORDER BY item_id")] if rows and limit else []


@transaction.atomic
def consume_changes(changes: Iterable[Change]) -> None:
    """Record changes as delivered, each in its own stream, and all or none of them.

    A change that was consumed before, or that a later collection has overtaken, is ignored.
    """
    for batch in batched(changes, BATCH_SIZE):
        by_stream = defaultdict(list)
        for change in batch:
            by_stream[change.stream_id].append(change)
        for stream_id, of_stream in sorted(by_stream.items()):
            _, item_ids, _, versions, types, _, collections = zip(*of_stream, strict=True)
            sql.mark(
                stream_id,
                "SELECT * FROM unnest(%s::bigint[], %s::bigint[], %s::integer[], %s::text[])"
                " AS given (item_id, collection, version, type)",
                # Array literals are several times quicker than adapting each element.
                tuple("{" + ",".join(map(str, column)) + "}" for column in (item_ids, collections, versions, types)),
            )


def reset_stream(stream_id: int) -> None:
    """Send everything again: consumed items as MODIFIED, and past deletions as DELETED."""
    with transaction.atomic():
        stream = Stream.objects.select_for_update().get(pk=stream_id)
        stream.reset_collection = sql.next_collection()
        stream.save(update_fields=["reset_collection"])


def delete_markers(stream_id: int) -> None:
    """Forget every delivery, so that each item is NEW again and past deletions are not sent."""
    with transaction.atomic():
        stream = Stream.objects.select_for_update().get(pk=stream_id)
        stream.markers.all().delete()
        stream.cleared_collection, stream.consumed_at = sql.next_collection(), None
        stream.save(update_fields=["cleared_collection", "consumed_at"])


def _changes(search: sql.Search, clause: str) -> Iterator[Change]:
    for batch in _batches(search, clause, BATCH_SIZE):
        yield from batch


def _batches(search: sql.Search, clause: str, size: int) -> Iterator[list[Change]]:
    stream_id, collection = search.stream_id, search.collection
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT * FROM ({search.sql}) AS change {clause}", search.params)
        while rows := cursor.fetchmany(size):
            yield [
                Change(stream_id, item_id, kind, version, TYPES[change_type], label, collection)
                for item_id, kind, version, change_type, label in rows
            ]
