"""The holdings of an export in groups that are each one title, in a few bytes for each holding."""

from array import array
from collections.abc import Iterator

from django.db import connection
from django.db.models import Max, QuerySet

from holdings.identifiers import FIRST_ISBN
from holdings.models import WHOLE_WORKS, Holding

# The holdings that share a mark, as holdings.titles defines one: an identifier, or one vendor's title id.
_SHARING = f"""
    WITH chosen (id, own, fetched, type, source, key) AS ({{chosen}})
    SELECT array_agg(id) FROM chosen, unnest(own || fetched) identifier
    WHERE identifier >= {FIRST_ISBN} OR NOT (type = ANY(%s) OR {FIRST_ISBN} <= ANY(own || fetched))
    GROUP BY identifier HAVING count(*) > 1
    UNION ALL
    SELECT array_agg(id) FROM chosen WHERE source IS NOT NULL GROUP BY source, key HAVING count(*) > 1
"""
_COLUMNS = ("pk", "identifier_keys", "details__identifier_keys", "resource_type", "package__provider__source", "key")


def grouped(holdings: QuerySet[Holding]) -> Iterator[list[int]]:
    """The ids of each title's holdings, oldest first, in the order of the titles' first appearance."""
    ordered = array("q", holdings.values_list("pk", flat=True).iterator(chunk_size=10_000))
    if not ordered:
        return
    # Union-find over the ids, with each set also kept as a circular list.
    parent = array("q", range(Holding.objects.aggregate(last=Max("pk"))["last"] + 1))
    following = parent[:]

    def root(pk: int) -> int:
        while parent[pk] != pk:
            parent[pk] = parent[parent[pk]]
            pk = parent[pk]
        return pk

    for first, *others in _sharing_a_mark(holdings):
        for other in others:
            if (kept := root(first)) != (joined := root(other)):
                parent[joined] = kept
                following[kept], following[joined] = following[joined], following[kept]

    for pk in ordered:
        group = []
        while following[pk]:  # No holding has the id 0, so it marks those that are done.
            group.append(pk)
            following[group[-1]], pk = 0, following[pk]
        if group:
            yield sorted(group)


def _sharing_a_mark(holdings: QuerySet[Holding]) -> Iterator[list[int]]:
    chosen, params = holdings.order_by().values_list(*_COLUMNS).query.sql_with_params()
    with connection.chunked_cursor() as cursor:
        cursor.execute(_SHARING.format(chosen=chosen), [*params, list(WHOLE_WORKS)])
        while rows := cursor.fetchmany(10_000):
            yield from (ids for (ids,) in rows)
