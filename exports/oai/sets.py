"""The sets that a feed offers: the saved searches that it names, and record sets."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from django.db.models import BigIntegerField, Count, Func, QuerySet, Sum
from django.db.models.expressions import RawSQL

from catalog.models import Record
from catalog.search.engine import listed
from catalog.search.groups import GROUPINGS
from catalog.search.keywords import SCOPES, Search
from catalog.search.models import SavedSearch
from catalog.search.query import CatalogueTerm, parse
from catalog.search.results import Results
from catalog.search.terms import records_of
from catalog.store.reading import Ids, ids_of
from common.errors import InputError
from exports.oai.models import Feed

# Terms whose answer for a record changes only when the record does.
_OWN_TERMS = {"status", "heading_type", "source_file"}.union(*SCOPES.values())


class Set(NamedTuple):
    spec: str
    name: str
    # While this stays the same, only a record that has changed can join or leave.
    basis: str
    # Its records among these, or among all.
    members: Callable[[Ids | None], Ids]
    # Whether an admin named it.
    is_chosen: bool = False


def sets_of(feed: Feed) -> list[Set]:
    searches = [
        Set(spec_of(each), each.name, _search_basis(each), partial(_found, each), is_chosen=True)
        for each in feed.searches.all()
    ]
    return [*searches, *(_groups() if feed.record_sets else ())]


def spec_of(search: SavedSearch) -> str:
    return f"search-{search.pk}"


def ids_among(rows: QuerySet[Any], column: str, among: Ids | None) -> Ids:
    """The ids in a column, in ascending order."""
    if among is not None:
        rows = rows.filter(**{f"{column}__in": RawSQL(*listed(among))})
    return ids_of(rows, column)


def _fingerprint(column: str) -> dict[str, Any]:
    """Aggregates that differ for any two lists of ids."""
    hashed = Func(column, 0, function="hashint8extended", output_field=BigIntegerField())
    return {"count": Count("*"), "hash": Sum(hashed)}


def _search_basis(search: SavedSearch) -> str:
    try:
        answers = [
            records_of(term, search.record_type).aggregate(**_fingerprint("id"))
            for term in parse(search.query).terms()
            if isinstance(term, CatalogueTerm) and term.name not in _OWN_TERMS
        ]
    except InputError as error:
        raise InputError(f"The saved search “{search}” no longer works. {error}") from None
    return f"{search.query} {answers}"


def _found(search: SavedSearch, among: Ids | None) -> Ids:
    records = None if among is None else Record.objects.filter(id__in=RawSQL(*listed(among)))
    return Results(Search(search.record_type), saved=search).evaluation(records).ids()


def _groups() -> Iterator[Set]:
    for prefix, grouping in GROUPINGS.items():
        names, members = grouping.names(), grouping.members()
        for each in members.values("group").annotate(**_fingerprint("record_id")).order_by("group"):
            if (pk := each["group"]) in names:
                of_group = partial(ids_among, members.filter(group=pk), "record_id")
                yield Set(f"{prefix}-{pk}", names[pk], f"{each['count']} {each['hash']}", of_group)


def emptied(spec: str) -> Set:
    """One that is no longer offered. Its harvesters are told that its records are deleted."""
    return Set(spec, "", "", lambda _: np.zeros(0, np.int64))
