"""Pages of holdings in title order, quick whatever the search and however deep the page.

PostgreSQL cannot tell how many titles have a word, and its wrong guess walks a million titles in
order to find none. So the plan is chosen here: walk the title index a short way, and if that does not
fill the page, collect the matches from the search's own index and sort them.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import BooleanField, F, Func, OuterRef, Q, QuerySet, Subquery

from common.bulk import execute
from common.paging import PAGE_SIZE, MoreThan, Page, Total, paginate, paginate_nearby
from holdings.models import Holding, HoldingChange, Package, PackageLoad
from holdings.search import TitleSearch, text_condition

# Counting stops here, and no walk is longer.
MANY = 5000
# Listing the ids of a package with more titles than this costs more than it saves a search.
HUGE = 250_000

NEWEST_FIRST = ("-job_id", "-holding_id")
_ORDER = ("sort_title", "id")
_COLLECT = "SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = on"
_WALK = "SET LOCAL enable_indexscan = on; SET LOCAL enable_bitmapscan = off"


@contextmanager
def _planned(settings: str) -> Iterator[None]:
    with transaction.atomic():
        execute(f"SET LOCAL jit = off; SET LOCAL enable_seqscan = off; {settings}")
        yield
        # Rolling back restores the settings, even inside the caller's transaction.
        transaction.set_rollback(True)


def title_page(
    search: TitleSearch, package: Package | None, cursors: Mapping[str, Any], size: int = PAGE_SIZE
) -> Page[int]:
    """The ids on the page that `cursors` names by `after` or `before`, in one package or in all."""
    criteria = search.criteria()
    # A filter or a publisher can match most of a million titles, which no word of a title does.
    is_broad = "q" not in criteria or criteria.get("field") == "publisher"
    searched = Holding.objects.of_package(package)
    if package and package.title_count > HUGE and not is_broad:
        # The sum keeps the planner from reading the package's whole index to thin out the word's matches.
        searched = Holding.objects.alias(owner=F("package_id") + 0).filter(owner=package.pk)
    found = search.filter(searched).values(*_ORDER)
    is_large = not package or package.title_count > 2 * MANY
    page = None
    if is_large:
        with _planned(_WALK):
            page = paginate_nearby(found, Holding.objects.all(), _ORDER, cursors, size, MANY)
    if page is None:
        with _planned(_COLLECT):
            page = paginate(found, _ORDER, cursors, size)
    ids = [row["id"] for row in page]

    def total() -> Total:
        if package and not criteria:
            return Total(package.title_count)
        if is_large and _is_plentiful_near(ids[0], found):
            return MoreThan(MANY, exact=False)
        with _planned(_COLLECT):
            counted = found.values("id")[: MANY + 1].count()
        return Total(counted) if counted <= MANY else MoreThan(MANY, exact=False)

    return Page(ids, page.before, page.after, total)


def _is_plentiful_near(pk: int, found: QuerySet[Holding, Any]) -> bool:
    """Whether the ids around a match alone have over MANY matches. A GIN index lists them all before it gives one."""
    with _planned(_WALK):
        # A short run first, so that a search with few matches loses next to nothing.
        return all(found.filter(pk__range=(pk - 3 * n, pk + 3 * n))[n:].exists() for n in (MANY // 25, MANY))


def titles_matching(text: str) -> list[int] | QuerySet[Holding, int]:
    """The ids of the holdings, withdrawn or not, that a title search finds. A list, unless there are MANY."""
    found = Holding.objects.filter(text_condition("title", text)).values_list("pk", flat=True)
    with _planned(_COLLECT):
        ids = list(found[: MANY + 1])
    return found if len(ids) > MANY else ids


def newest_changes_of(
    titles: QuerySet[Holding, int], changes: QuerySet[HoldingChange], cursors: Mapping[str, Any], size: int
) -> Page[HoldingChange]:
    """A page of the changes to MANY titles. A load logs its titles in order, so the first match may be far down."""
    # A correlated subquery is one look-up for each change. As a join, the planner may scan every title for each.
    title = Subquery(titles.filter(pk=OuterRef("holding")))
    nearby: QuerySet[HoldingChange] = changes.alias(title=title).filter(title__isnull=False)
    with _planned(_WALK):
        page = paginate_nearby(nearby, changes, NEWEST_FIRST, cursors, size, MANY)
    if page is not None:
        return page
    # IS TRUE keeps the subquery from becoming a join. It is hashed once, and each change then costs only a probe.
    is_match = Func(Q(holding__in=titles), template="(%(expressions)s) IS TRUE", output_field=BooleanField())
    with _planned("SET LOCAL enable_sort = off; SET LOCAL work_mem = '256MB'"):
        # The keys alone allow an index-only scan.
        matches = changes.filter(is_match).values_list("job_id", "holding_id", named=True)
        keys = paginate(matches, NEWEST_FIRST, cursors, size)
    rows = HoldingChange.objects.filter(pk__in=[tuple(key) for key in keys]).order_by(*NEWEST_FIRST)
    return Page(list(rows), keys.before, keys.after, keys.counter)


def changes_page(
    load: PackageLoad, kind: str, cursors: Mapping[str, Any], size: int = PAGE_SIZE
) -> Page[HoldingChange]:
    """What a load did to its package's titles: one kind of change, or with "" all."""
    kinds = [each for each in HoldingChange.Kind.values if kind in ("", each) and getattr(load, each)]
    changes = HoldingChange.objects.filter(job_id=load.job_id, package=load.package_id, kind__in=kinds)
    if load.added + load.updated + load.withdrawn + load.unchanged <= MANY:
        # One sync may have changed a million titles of other packages.
        changes = changes.filter(holding__in=list(load.package.holdings.values_list("pk", flat=True)))
    with _planned(_WALK):
        page = paginate(changes.prefetch_related("holding"), ("holding_id",), cursors, size)
    return replace(page, counter=lambda: Total(sum(getattr(load, each) for each in kinds)))
