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
from contextlib import suppress

from django.db import Error, transaction

from changes import journal, sql
from changes.collection import MOST_LISTED, Collection, collecting
from changes.models import Stream
from changes.types import Change, ChangeType, Collector, StreamConfig
from common.bulk import batched, execute, fetch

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
    for batch in _batches(stream, items, batch_size):
        collector(batch)


def change_for_item(stream: int | StreamConfig, item_id: int) -> Change | None:
    """NEW or MODIFIED, or None if the item is up to date or is not in the stream."""
    return _change_to(stream, item_id, "WHERE type <> 'DELETED'")


def change_for_removed_item(stream: int | StreamConfig, item_id: int) -> Change | None:
    """DELETED, or None if the item is still there or the stream never had it."""
    return _change_to(stream, item_id, "WHERE type = 'DELETED'")


def changes_for_removed_items(stream: int | StreamConfig) -> Iterator[Change]:
    for batch in _batches(stream, None, BATCH_SIZE, only_deleted=True):
        yield from batch


def page_of_changes(stream_id: int, limit: int, after: int = 0) -> list[Change]:
    """The first pending changes to items whose id is above `after`, in the order of the ids."""
    page: list[Change] = []
    with collecting(stream_id) as collection:
        for ids in collection.stretches(after, 2 * limit):
            page += _changes_among(collection, ids, f"ORDER BY item_id LIMIT {limit - len(page)}")
            if len(page) == limit:
                return page
        if after:  # Or a consumer that always needs several pages would never leave a bookmark.
            collection.survey()
        else:
            collection.leave_bookmark(len(page), [change.item_id for change in page])
    return page


def compares_at_most(stream: int | StreamConfig, items: int) -> bool:
    """Whether a collection would read no more items than this. It reads none itself."""
    return Collection(stream, None, sql.next_collection(), journal.change_number()).compares_at_most(items)


def count_changes(stream: int | StreamConfig) -> dict[ChangeType, int]:
    return preview_changes(stream, 0)[0]


def preview_changes(stream: int | StreamConfig, limit: int) -> tuple[dict[ChangeType, int], list[Change]]:
    """The number of each type, and the first few changes."""
    with collecting(stream) as collection:
        counts, ids = collection.survey(limit)
        return counts, _changes_among(collection, ids, "ORDER BY item_id") if ids else []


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
                "SELECT DISTINCT ON (item_id) * FROM unnest(%s::bigint[], %s::bigint[], %s::integer[], %s::text[])"
                " AS given (item_id, collection, version, type) ORDER BY item_id, collection DESC",
                # Array literals are several times quicker than adapting each element.
                tuple("{" + ",".join(map(str, column)) + "}" for column in (item_ids, collections, versions, types)),
            )


def reset_stream(stream_id: int) -> None:
    """Send everything again: consumed items as MODIFIED, and past deletions as DELETED."""
    with transaction.atomic():
        stream = Stream.with_internal.select_for_update().get(pk=stream_id)
        stream.reset_collection = sql.next_collection()
        stream.save(update_fields=["reset_collection"])


def delete_markers(stream_id: int) -> None:
    """Forget every delivery, so that each item is NEW again and past deletions are not sent."""
    with transaction.atomic():
        stream = Stream.with_internal.select_for_update().get(pk=stream_id)
        stream.markers.all().delete()
        stream.cleared_collection, stream.consumed_at = sql.next_collection(), None
        stream.save(update_fields=["cleared_collection", "consumed_at"])


def _change_to(stream: int | StreamConfig, item_id: int, clause: str) -> Change | None:
    with collecting(stream) as collection:
        return next(iter(_changes_among(collection, range(item_id, item_id + 1), clause)), None)


def _changes_among(collection: Collection, ids: range | list[int], clause: str) -> list[Change]:
    return _fetched(collection, f"SELECT * FROM ({collection.changes_among(ids)}) AS change {clause}")


def _batches(
    stream: int | StreamConfig, items: str | None, size: int, *, only_deleted: bool = False
) -> Iterator[list[Change]]:
    # WITH HOLD, so that the collector runs outside the snapshot and can commit.
    with collecting(stream, items) as collection:
        cursor, clause = f"changes_{collection.number}", "WHERE type = 'DELETED'" * only_deleted
        execute(f"DECLARE {cursor} NO SCROLL CURSOR WITH HOLD FOR SELECT * FROM ({collection.changes()}) AS c {clause}")
    found = 0
    ids: list[int] = []
    try:
        while batch := _fetched(collection, f"FETCH {size} FROM {cursor}"):
            found += len(batch)
            ids += [change.item_id for change in batch[: MOST_LISTED - len(ids)]]
            yield batch
    finally:
        with suppress(Error):  # It has gone with a failed transaction or a lost connection.
            execute(f"CLOSE {cursor}")
    if not only_deleted:
        collection.leave_bookmark(found, ids)


def _fetched(collection: Collection, statement: str) -> list[Change]:
    stream_id, number = collection.stream.pk, collection.number
    return [
        Change(stream_id, item_id, kind, version, TYPES[change_type], label, number)
        for item_id, kind, version, change_type, label in fetch(statement)
    ]
