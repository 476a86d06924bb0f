"""The holdings of an export in groups that are each one title, in a few bytes for each holding."""

from array import array
from collections.abc import Iterator
from typing import NamedTuple

from django.db import connection
from django.db.models import Max, QuerySet

from holdings.identifiers import FIRST_ISBN
from holdings.models import WHOLE_WORKS, Holding

# The holdings that share an identifier or one vendor's title id. holdings.titles has the same rule in Python.
_SHARING = f"""
    WITH chosen (id, own, fetched, type, source, key) AS ({{chosen}})
    SELECT array_agg(id) FROM chosen, unnest(own || fetched) identifier
    WHERE identifier >= {FIRST_ISBN} OR NOT (type = ANY(%s) OR {FIRST_ISBN} <= ANY(own || fetched))
    GROUP BY identifier HAVING count(*) > 1
    UNION ALL
    SELECT array_agg(id) FROM chosen WHERE source IS NOT NULL GROUP BY source, key HAVING count(*) > 1
"""
_COLUMNS = ("pk", "identifier_keys", "details__identifier_keys", "resource_type", "package__provider__source", "key")


class Title(NamedTuple):
    # The id of its oldest holding. Holdings are never erased, so it outlasts any cancellation.
    number: int
    ids: list[int]


def grouped(holdings: QuerySet[Holding]) -> Iterator[Title]:
    """Each title with those of these holdings that it has, oldest first, in the order of first appearance."""
    # Union-find over the ids, in which a set's root is its lowest.
    parent = array("q", range(Holding.objects.aggregate(last=Max("pk", default=0))["last"] + 1))

    def root(pk: int) -> int:
        while parent[pk] != pk:
            parent[pk] = parent[parent[pk]]
            pk = parent[pk]
        return pk

    for ids in _sharing_an_identifier():
        roots = set(map(root, ids))
        lowest = min(roots)
        for each in roots:
            parent[each] = lowest

    # A linked list for each title, which 0 ends.
    numbers, latest = array("q"), array("q", [0]) * len(parent)
    earlier = latest[:]
    for pk in holdings.values_list("pk", flat=True).iterator(chunk_size=10_000):
        if not latest[number := root(pk)]:
            numbers.append(number)
        earlier[pk], latest[number] = latest[number], pk

    for number in numbers:
        ids = [latest[number]]
        while earlier[ids[-1]]:
            ids.append(earlier[ids[-1]])
        yield Title(number, sorted(ids))


def _sharing_an_identifier() -> Iterator[list[int]]:
    chosen, params = Holding.objects.values_list(*_COLUMNS).query.sql_with_params()
    with connection.chunked_cursor() as cursor:
        cursor.execute(_SHARING.format(chosen=chosen), [*params, list(WHOLE_WORKS)])
        while rows := cursor.fetchmany(10_000):
            yield from (ids for (ids,) in rows)
