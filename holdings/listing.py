"""Pages of holdings in title order, quick whatever the search and however deep the page.

PostgreSQL cannot tell how many titles have a word, and its wrong guess walks a million titles in
order to find none. So the plan is chosen here: walk a short way if matches are plentiful, and
otherwise collect the matches from the search's own index and sort them.
"""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Q, QuerySet

from common.bulk import execute
from holdings.models import Holding

# Counting stops here, and no walk is longer.
MANY = 5000

_COLLECT = "SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = on"
_WALK = "SET LOCAL enable_indexscan = on; SET LOCAL enable_bitmapscan = off"


@dataclass
class TitlePage:
    ids: list[int]
    total: int
    total_is_exact: bool
    # The holdings that the neighbouring pages end before and start after.
    previous: int | None
    next: int | None


def title_page(
    holdings: QuerySet[Holding],
    size: int,
    *,
    after: int | None = None,
    before: int | None = None,
    total: int | None = None,
) -> TitlePage:
    """The page after or before the holding with that id. Pass `total` if it is known."""
    start = Holding.objects.filter(pk=before or after).values_list("sort_title", "pk").first()
    backwards = bool(start and before)
    with transaction.atomic():
        execute(f"SET LOCAL jit = off; SET LOCAL enable_seqscan = off; {_COLLECT}")
        count = holdings.values("pk")[: MANY + 1].count() if total is None else total
        ids = _first_ids(holdings, start, backwards, size + 1, plentiful=count > MANY) if count else []
        # Rolling back restores the settings, even inside the caller's transaction.
        transaction.set_rollback(True)
    more, ids = len(ids) > size, ids[:size]
    if backwards:
        ids.reverse()
    has_previous, has_next = (more, True) if backwards else (start is not None, more)
    exact = total is not None or count <= MANY
    return TitlePage(
        ids,
        total=count if exact else MANY,
        total_is_exact=exact,
        previous=ids[0] if ids and has_previous else None,
        next=ids[-1] if ids and has_next else None,
    )


def _first_ids(
    holdings: QuerySet[Holding], start: tuple[str, int] | None, backwards: bool, size: int, *, plentiful: bool
) -> list[int]:
    order, beyond, within = (("-sort_title", "-id"), "lt", "gte") if backwards else (("sort_title", "id"), "gt", "lte")
    ahead = Q()
    if start:
        title, pk = start
        later = Q((f"sort_title__{beyond}", title)) | Q((f"pk__{beyond}", pk))
        ahead = Q((f"sort_title__{beyond}e", title)) & later
    ids = holdings.filter(ahead).order_by(*order).values_list("pk", flat=True)
    if plentiful:
        execute(_WALK)
        edge = Holding.objects.filter(ahead).order_by(*order).values_list("sort_title", flat=True)[MANY:].first()
        near = list((ids if edge is None else ids.filter(Q((f"sort_title__{within}", edge))))[:size])
        if len(near) == size or edge is None:
            return near
        execute(_COLLECT)
    return list(ids[:size])
