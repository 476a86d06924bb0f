"""One look at a stream: which items could have changed, and a bookmark for the next look."""

from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from hashlib import blake2b

from django.db.models import Max, OuterRef, Q, Subquery, Sum

from changes import journal, sql
from changes.kinds import item_kind
from changes.models import Bookmark, JournalEntry, Stream
from changes.types import ChangeType, StreamConfig
from common.bulk import execute, fetch
from common.snapshots import one_snapshot

# A bookmark lists up to this many pending items.
MOST_LISTED = 10_000
# An index lookup costs about as much as this many rows of a sequential scan.
COST_OF_A_LOOKUP = 5
# Up to this many items are looked up, however small the table.
FEW = 20_000


@contextmanager
def collecting(source: int | StreamConfig, items: str | None = None) -> Iterator["Collection"]:
    # Both numbers are taken before the snapshot. So a reset that the snapshot misses gets a higher collection number,
    # and the snapshot sees every write up to the change number.
    number, change_number = sql.next_collection(), journal.change_number()
    with one_snapshot():
        yield Collection(source, items, number, change_number)


class Collection:
    def __init__(self, source: int | StreamConfig, items: str | None, number: int, change_number: int) -> None:
        stream_id = source.stream_id if isinstance(source, StreamConfig) else source
        self.stream = stream = Stream.with_internal.get(pk=stream_id)
        if items not in (None, stream.items, *stream.kind.subtypes):
            raise ValueError(f"A stream of {stream.items} holds no {items}.")
        self.number, self._change_number = number, change_number
        self._kind = item_kind(items or stream.items)
        self._filter = source.filter if isinstance(source, StreamConfig) else stream.filter
        self._dependencies = stream.kind.dependencies(self._filter)
        scope = self._kind.name, self._filter, self._dependencies, stream.reset_collection, stream.cleared_collection
        self._scope = blake2b(repr(scope).encode(), digest_size=16).hexdigest()

    def changes(self) -> str:
        """A query for every pending change: item_id, kind, version, type and label."""
        return self.changes_among(self._candidates)

    def changes_among(self, ids: range | list[int] | None) -> str:
        return sql.find(self.stream, self._kind, self._filter, ids)

    def compares_at_most(self, items: int) -> bool:
        return self._last_id <= items or (self._candidates is not None and len(self._candidates) <= items)

    def stretches(self, after: int, size: int) -> Iterator[range | list[int]]:
        """The ids to compare in ever longer stretches, so that a page of many changes does not compare them all."""
        ids = range(self._last_id + 1) if self._candidates is None else self._candidates
        start = bisect(ids, after)
        yield ids[start : start + size]  # even if empty, so that a broken filter is reported
        while (start := start + size) < len(ids):
            size *= 10
            yield ids[start : start + size]

    def survey(self, limit: int = 0) -> tuple[dict[ChangeType, int], list[int]]:
        """The number of each type, and the ids of the first few changes."""
        changes = self.changes()
        first = f"ARRAY(SELECT item_id FROM change ORDER BY 1 LIMIT {max(limit, MOST_LISTED)})"
        rows = fetch(
            f"""WITH change AS (SELECT item_id, type FROM ({changes}) AS found)
                SELECT type, count(*), {first} FROM change GROUP BY 1"""
        )
        counts = dict.fromkeys(ChangeType, 0) | {ChangeType(name): count for name, count, _ in rows}
        ids = rows[0][2] if rows else []
        if sum(counts.values()) <= MOST_LISTED:
            self.leave_bookmark(len(ids), ids)
        return counts, ids[:limit]

    def leave_bookmark(self, found: int, ids: list[int]) -> None:
        """Say how many changes are pending in all, and which. Past MOST_LISTED the ids are not needed."""
        is_listed, last = found <= MOST_LISTED, self._bookmark
        if (
            self._dependencies is None
            or (is_listed and last and last.change_number == self._change_number)
            # A reset has overtaken this collection, so its items stay pending even once it is consumed.
            or self.number < self.stream.reset_collection
            # The filter's meaning changed during the collection, as "today" does at midnight.
            or self._dependencies != self.stream.kind.dependencies(self._filter)
        ):
            return
        listed = journal.array_literal(ids) if is_listed else None
        execute(
            """INSERT INTO changes_bookmark (collection, stream_id, scope, change_number, found, item_ids)
               VALUES (%s, %s, %s, %s, %s, %s::bigint[])""",
            (self.number, self.stream.pk, self._scope, self._change_number, found, listed),
        )

    @cached_property
    def _bookmark(self) -> Bookmark | None:
        # A collection moves each marker at most once, so counting them tells whether it was all consumed.
        consumptions = JournalEntry.objects.filter(
            topic=journal.markers_topic(self.stream.pk), number__gt=OuterRef("change_number"), collection=OuterRef("pk")
        )
        consumed = Subquery(consumptions.values("collection").annotate(markers=Sum("size")).values("markers"))
        bookmarks = Bookmark.objects.filter(stream=self.stream, scope=self._scope)
        return bookmarks.filter(Q(item_ids__isnull=False) | Q(found=consumed)).order_by("pk").last()

    @cached_property
    def _candidates(self) -> list[int] | None:
        """The items that may differ from their markers, in order. None stands for all."""
        if not (self._dependencies and self._bookmark):
            return None
        most, markers = max(FEW, self._last_id // COST_OF_A_LOOKUP), journal.markers_topic(self.stream.pk)
        # A bookmark with no ids was consumed in full, so the markers that its own collection moved are up to date.
        consumed = self._bookmark.collection if self._bookmark.item_ids is None else None
        topics = [*self._dependencies.topics, markers]
        written = journal.written_since(self._bookmark.change_number, topics, most, consumed)
        if written is None:
            return None
        ids = {*(self._bookmark.item_ids or ()), *written.pop(markers, ())}
        for topic, its_ids in written.items():
            ids.update(self.stream.kind.items_affected(topic, its_ids, most + 1))
        return sorted(ids) if len(ids) <= most else None

    @cached_property
    def _last_id(self) -> int:
        return int(self._kind.all_items().model.objects.aggregate(id=Max("pk", default=0))["id"])
