"""The sets that a feed offers: the saved searches that it names, and record sets."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from catalog.models import Record
from catalog.search.engine import listed
from catalog.search.groups import GROUPINGS
from catalog.search.keywords import Search
from catalog.search.models import SavedSearch
from catalog.search.results import Results
from catalog.store import moments
from catalog.store.reading import Ids, ids_of
from changes.kinds import ItemKind
from common.errors import InputError
from exports.oai.models import Feed


class Set(NamedTuple):
    spec: str
    name: str
    # A fingerprint of its definition. While that is the same, only a record's own change or a write under one of
    # `topics` can move a record in or out.
    basis: str
    # None if the journal cannot tell.
    topics: tuple[str, ...] | None
    # Its records among these, or among all.
    members: Callable[[Ids | None], Ids]
    # Whether an admin named it.
    is_chosen: bool = False


def sets_of(feed: Feed) -> list[Set]:
    searches = [_of_search(each, feed.stream.kind) for each in feed.searches.all()]
    return [*searches, *(_groups() if feed.record_sets else ())]


def spec_of(search: SavedSearch) -> str:
    return f"search-{search.pk}"


def ids_among(rows: QuerySet[Any], column: str, among: Ids | None) -> Ids:
    """The ids in a column, in ascending order."""
    if among is not None:
        rows = rows.filter(**{f"{column}__in": RawSQL(*listed(among))})
    return ids_of(rows, column)


def _of_search(search: SavedSearch, kind: ItemKind) -> Set:
    try:
        # By its text, since it may be edited between here and `_found`.
        needs = kind.dependencies(urlencode({"query": search.query}))
    except InputError as error:
        raise InputError(f"The saved search “{search}” no longer works. {error}") from None
    topics = tuple(each for each in needs.topics if each != moments.TOPIC) if needs else None
    basis = needs.meaning if needs else search.query
    return Set(spec_of(search), search.name, basis, topics, partial(_found, search), is_chosen=True)


def _found(search: SavedSearch, among: Ids | None) -> Ids:
    records = None if among is None else Record.objects.filter(id__in=RawSQL(*listed(among)))
    return Results(Search(search.record_type), saved=search).evaluation(records).ids()


def _groups() -> Iterator[Set]:
    for prefix, grouping in GROUPINGS.items():
        for pk, name in sorted(grouping.names().items()):
            members = partial(ids_among, grouping.members().filter(group=pk), "record_id")
            yield Set(f"{prefix}-{pk}", name, prefix, (grouping.topic,), members)


def emptied(spec: str) -> Set:
    """One that is no longer offered. Its harvesters are told that its records are deleted."""
    return Set(spec, "", "", (), lambda _: np.zeros(0, np.int64))
