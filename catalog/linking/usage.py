"""From headings and authorities to the bibs that have them."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL

from catalog.linking.models import USAGE_INDEX, Heading
from catalog.linking.states import LINKED_STATES, State
from catalog.models import Record
from catalog.sql import NUMBERS, fetch, numbers, using_indexes
from common.bulk import execute

# A condition on a row of linking_heading.
IN_USE = "EXISTS (SELECT FROM linking_usage WHERE headings @> ARRAY[linking_heading.id] OFFSET 0)"
COUNT_UP_TO = 1000


def flush_usage_index() -> None:
    """Call this before looking up the bibs of many headings, or each lookup reads the index's pending list."""
    execute("SELECT gin_clean_pending_list(%s::regclass)", [USAGE_INDEX])


@contextmanager
def by_index() -> Iterator[None]:
    """Evaluate this module's querysets inside it, or the planner may scan every bib in the hope of an early hit."""
    flush_usage_index()
    with using_indexes():
        yield


def in_use(headings: QuerySet[Heading]) -> QuerySet[Heading]:
    return headings.filter(RawSQL(IN_USE, (), BooleanField()))


def mark_dormant(heading_ids: Collection[int]) -> None:
    """Take off the review list those of these headings that no bib has."""
    # The sum keeps the plan on ids. A heading that a job is correcting is looked at once, when that job ends.
    listed = f"""
        id = ANY({NUMBERS}) AND state + 0 > {State.LINKED} AND NOT dormant
        AND NOT EXISTS (SELECT FROM linking_dueheading WHERE heading_id = id AND NOT is_rehearsal OFFSET 0)
    """
    if heading_ids and (rows := fetch(f"SELECT id FROM linking_heading WHERE {listed}", numbers(heading_ids))):
        # For a few, reading the pending list is cheaper than flushing it.
        with by_index() if len(rows) > 10 else using_indexes():
            statement = f"UPDATE linking_heading SET dormant = true WHERE {listed} AND NOT {IN_USE}"
            execute(statement, [numbers(key for (key,) in rows)])


def linked_to(authority_id: int) -> QuerySet[Heading]:
    return Heading.objects.filter(authority_id=authority_id, state__in=LINKED_STATES)


def bibs_with(headings: QuerySet[Heading], limit: int | None = None) -> QuerySet[Record]:
    """With a limit, any that many of them, found without looking for the rest."""
    selected, params = headings.values("id").query.sql_with_params()
    condition = f"""
        catalog_record.id = ANY(ARRAY(
            SELECT bib_id FROM ({selected}) AS wanted, LATERAL (
                SELECT bib_id FROM linking_usage WHERE headings @> ARRAY[wanted.id] OFFSET 0
            ) AS bibs LIMIT %s
        ))
    """
    return Record.objects.filter(RawSQL(condition, (*params, limit), BooleanField())).only(
        "label", "record_type", "uuid"
    )


def bib_counts(heading_ids: Iterable[int]) -> dict[int, int]:
    """Counting stops just past COUNT_UP_TO."""
    statement = f"""
        SELECT wanted, (
            SELECT count(*)
            FROM (SELECT FROM linking_usage WHERE headings @> ARRAY[wanted] LIMIT {COUNT_UP_TO + 1}) AS b
        ) FROM unnest({NUMBERS}) AS wanted
    """
    return dict(fetch(statement, numbers(heading_ids)))
