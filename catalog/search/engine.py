"""Answering a query over the catalogue.

Indexes first sort the records into those that surely match, those that cannot and the undecided. Each set is a mask
with a place for every id, so that `and`, `or` and `not` need no query plan. The undecided are then read: PostgreSQL
passes over those that lack the text, and `Query.matches` has the last word on the rest.
"""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db.models import Max, QuerySet, sql
from django.db.models.expressions import Col, RawSQL
from django.db.models.lookups import In
from numpy.typing import NDArray

from catalog.keys import KeySpec
from catalog.marc import stored
from catalog.models import Record
from catalog.search import indexed
from catalog.search.comparing import outline
from catalog.search.keywords import Condition, joined
from catalog.search.places import LEADER
from catalog.search.query import And, CatalogueTerm, FieldTerm, Group, Not, Query
from catalog.search.terms import records_of
from catalog.sql import NUMBERS, numbers
from catalog.store import scanning
from catalog.store.reading import Ids

Mask = NDArray[np.bool_]
# The first and last of the only ids to look at.
Span = tuple[int, int]

# How many ids a batch spans.
BATCH_SIZE = 20_000
# Looking up one id costs about as much as reading this many from an index in order.
LOOK_UP_COST = 6


def listed(ids: Ids) -> Condition:
    """A query for these ids."""
    return Condition(f"SELECT unnest({NUMBERS})", (numbers(ids.tolist()),))


class Bounds(NamedTuple):
    sure: Mask
    possible: Mask


class Found(NamedTuple):
    ids: Ids
    # The next batch begins after this id.
    last_id: int
    # How many records were read to find them.
    read: int


class Evaluation:
    """A query's answer among some records of one type. Records created after it began are no part of it."""

    def __init__(self, query: Query, record_type: str, among: QuerySet[Record], span: Span | None = None) -> None:
        self._query, self._record_type = query, record_type
        self._size = Record.objects.aggregate(last=Max("id", default=0))["last"] + 1
        self._span = span or (1, self._size - 1)
        # Packed, at one bit for each id.
        self._answers: dict[CatalogueTerm, bytes] = {}
        sure, possible = self._bounds(query)
        possible &= self._mask_of(_narrowed(among, possible))
        self._sure, self._undecided = sure & possible, possible & ~sure

    def to_read(self, after: int = 0) -> int:
        return int(np.count_nonzero(self._undecided[after + 1 :]))

    def batches(self, after: int = 0) -> Iterator[Found]:
        """The matches in ascending order. A batch may have none."""
        for start in range(after + 1, self._size, BATCH_SIZE):
            ids = slice(start, start + BATCH_SIZE)
            found, undecided = self._sure[ids].copy(), np.flatnonzero(self._undecided[ids]) + start
            if len(undecided):
                found[np.array(self._read(undecided), np.int64) - start] = True
            yield Found(np.flatnonzero(found) + start, start + len(found) - 1, len(undecided))

    def ids(self) -> Ids:
        return np.concatenate([np.zeros(0, np.int64), *(batch.ids for batch in self.batches())])

    def _read(self, ids: Ids) -> list[int]:
        return [
            record_id
            for record_id, data in scanning.sifted(ids, *_needed_text(self._query))
            if self._undecided[record_id] and self._query.matches(stored.decode(data), partial(self._meets, record_id))
        ]

    def _meets(self, record_id: int, term: CatalogueTerm) -> bool:
        return bool(self._answers[term][record_id >> 3] & 0x80 >> (record_id & 7))

    def _bounds(self, query: Query) -> Bounds:
        match query:
            case Not():
                sure, possible = self._bounds(query.part)
                return Bounds(~possible, ~sure)
            case Group():
                join = np.logical_and if isinstance(query, And) else np.logical_or
                sure, possible = self._bounds(query.parts[0])
                for part in query.parts[1:]:
                    other = self._bounds(part)
                    join(sure, other.sure, out=sure)
                    join(possible, other.possible, out=possible)
                return Bounds(sure, possible)
            case CatalogueTerm():
                found = self._mask_of(records_of(query, self._record_type))
                self._answers[query] = np.packbits(found).tobytes()
                return Bounds(found, found.copy())
            case FieldTerm() if (spec := indexed.index_for(query)) and spec in self._indexes:
                sure, doubtful = map(self._mask, indexed.look_up(query, spec, self._record_type))
                return Bounds(sure, sure | doubtful)
        return Bounds(np.zeros(self._size, bool), np.ones(self._size, bool))

    @cached_property
    def _indexes(self) -> set[KeySpec]:
        return indexed.ready_specs(self._record_type)

    def _mask_of(self, records: QuerySet[Record]) -> Mask:
        try:
            return self._mask(_ids_of(records))
        except EmptyResultSet:
            return np.zeros(self._size, bool)

    def _mask(self, select: Condition) -> Mask:
        mask = np.zeros(self._size, bool)
        within = f"SELECT id FROM ({select.sql}) AS found (id) WHERE id BETWEEN %s AND %s"
        for ids in scanning.id_blocks(within, (*select.params, *self._span)):
            mask[ids] = True
        return mask


def _narrowed(records: QuerySet[Record], candidates: Mask) -> QuerySet[Record]:
    """To the candidates' ids if they lie far apart, and otherwise to their range."""
    first, last = int(candidates.argmax()), len(candidates) - 1 - int(candidates[::-1].argmax())
    if np.count_nonzero(candidates) * LOOK_UP_COST <= last - first:
        return records.filter(id__in=RawSQL(*listed(np.flatnonzero(candidates))))
    return records.filter(id__range=(first, last))


def _ids_of(records: QuerySet[Record]) -> Condition:
    """Of records that are only `id IN (subquery)`, the subquery. PostgreSQL carries no range of ids across a join."""
    match records.query.where.children:
        case [In(lhs=Col(target=Record._meta.pk), rhs=RawSQL() | sql.Query() as ids)]:
            select, params = records.query.get_compiler(records.db).compile(ids)
        case _:
            select, params = records.order_by().values("id").query.sql_with_params()
    return Condition(select, tuple(params))


def _needed_text(query: Query, *, is_negated: bool = False) -> Condition:
    """SQL about a record's lowered `text` that holds for every match, and for as few others as it cheaply can."""
    match query:
        case Not():
            return _needed_text(query.part, is_negated=not is_negated)
        case Group():
            parts = [_needed_text(part, is_negated=is_negated) for part in query.parts]
            return joined(" AND " if isinstance(query, And) != is_negated else " OR ", parts)
        case FieldTerm() if not is_negated:
            patterns = [outline(query.wanted)] if query.operator != "matches" else []
            if query.place.tag != LEADER and "X" not in query.place.tag:
                patterns.append(outline(query.place.tag.lower()))
            return Condition("text LIKE ALL(%s::text[])", (patterns,))
    return Condition("TRUE")
