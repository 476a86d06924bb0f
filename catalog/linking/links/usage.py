"""From headings and authorities to the bibs that have them."""

from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import contextmanager

from django.db.models import BigIntegerField, BooleanField, F, Func, QuerySet
from django.db.models.expressions import RawSQL

from catalog.linking.models import USAGE_INDEX, Heading
from catalog.linking.states import LEFT_BEHIND, LINKED_STATES, State
from catalog.models import Record
from catalog.sql import NUMBERS, numbers
from catalog.store.relations import HEADINGS, RECORDS
from common import gin
from common.bulk import execute, fetch, using_indexes

# Conditions on a row of linking_heading.
IN_USE = "EXISTS (SELECT FROM linking_usage WHERE headings @> ARRAY[linking_heading.id] OFFSET 0)"
# Its bibs have not followed a change to its authority.
IS_SUPERSEDED = f"""
    state > {State.LINKED} AND NOT dormant AND (
        state IN ({numbers([*LEFT_BEHIND, State.FORMER])})
        OR state = {State.SEVERAL}
        AND EXISTS (SELECT FROM linking_headingchange AS c WHERE c.authority_id = anchor_id AND NOT c.undone)
    )
"""
# From the job's changes, since the review list grows with the catalogue. An anchor that is not the link has a cue.
_LEFT_FOR_REVIEW = f"""
    SELECT count(*)
    FROM (SELECT DISTINCT authority_id AS cause FROM linking_headingchange WHERE job_id = %(job)s) AS own,
    LATERAL (
        SELECT id AS near_id FROM linking_heading WHERE authority_id = cause
        UNION SELECT heading_id FROM linking_cue WHERE key = '#' || cause
    ) AS near, LATERAL (SELECT * FROM linking_heading WHERE id = near_id OFFSET 0) AS heading
    WHERE coalesce(anchor_id, authority_id) = cause AND state <> {State.OUT_OF_DATE} AND {IS_SUPERSEDED}
"""
COUNT_UP_TO = 1000


def begins_with(column: str, key: str) -> str:
    """A space sorts before "!" and both before any letter, so the range is the key and its subdivided forms."""
    return f"{column} >= {key} AND {column} < {key} || '!'"


def filed_under(key: str, holders: str) -> str:
    """A query for the ids of the headings that an authority with this key could claim. The arguments are SQL.

    Linked headings may be missing from the index by key, so it adds those of the main headings that `holders` picks.
    """
    return f"""
        SELECT id FROM linking_heading
        WHERE {begins_with("key", key)} AND stem <= length({key}) AND (state <> {State.LINKED} OR stem < length(key))
        UNION ALL
        SELECT id FROM (
            SELECT key, record_id, tag, NULL::bigint AS change_id FROM {HEADINGS} AS present
            UNION ALL SELECT key, authority_id, tag, change_id FROM linking_form
        ) AS holder, LATERAL (
            SELECT id FROM linking_heading WHERE authority_id = holder.record_id AND state + 0 = {State.LINKED} OFFSET 0
        ) AS linked
        WHERE {holders} AND holder.tag < '2' AND holder.change_id IS NULL
    """


def flush_usage_index() -> None:
    """Call this before looking up the bibs of many headings, or each lookup reads the index's pending list."""
    gin.merge(USAGE_INDEX)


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
    # `+ 0` keeps the planner on the primary key. A heading being corrected is checked when its job ends.
    listed = f"""
        id = ANY({NUMBERS}) AND state + 0 > {State.LINKED} AND NOT dormant
        AND NOT EXISTS (SELECT FROM linking_dueheading WHERE heading_id = id OFFSET 0)
    """
    if heading_ids and (
        rows := fetch(f"SELECT id FROM linking_heading WHERE {listed}", [numbers(heading_ids)], indexed=True)
    ):
        # For a few, reading the pending list is cheaper than flushing it.
        with by_index() if len(rows) > 10 else using_indexes():
            statement = f"UPDATE linking_heading SET dormant = true WHERE {listed} AND NOT {IN_USE}"
            execute(statement, [numbers(key for (key,) in rows)])


def wake(heading_ids: Set[int]) -> None:
    """Bibs have these headings, so put back on the review list any that were dormant."""
    statement = "SELECT ARRAY(SELECT id FROM linking_heading WHERE dormant LIMIT %s)"
    [(dormant,)] = fetch(statement, [len(heading_ids)], indexed=True)
    # Whichever list is the shorter is compared with the other.
    if ids := heading_ids if len(dormant) == len(heading_ids) else heading_ids & set(dormant):
        with using_indexes():
            execute(f"UPDATE linking_heading SET dormant = false WHERE dormant AND id = ANY({NUMBERS})", [numbers(ids)])


def linked_to(authority_id: int) -> QuerySet[Heading]:
    return Heading.objects.filter(authority_id=authority_id, state__in=LINKED_STATES)


def bibs_with(headings: QuerySet[Heading], limit: int | None = None) -> QuerySet[Record]:
    """The bibs that have a heading. With a limit, an arbitrary subset, found without reading the rest."""
    selected, params = headings.values("id").query.sql_with_params()
    bib_ids = f"""ARRAY(
        SELECT bib_id FROM ({selected}) AS wanted, LATERAL (
            SELECT bib_id FROM linking_usage WHERE headings @> ARRAY[wanted.id] OFFSET 0
        ) AS bibs LIMIT %s
    )"""
    any_of_them = Func(RawSQL(bib_ids, (*params, limit)), function="ANY", output_field=BigIntegerField())
    return Record.objects.filter(
        Func(F("id"), any_of_them, template="%(expressions)s", arg_joiner=" = ", output_field=BooleanField())
    ).only("label", "record_type", "uuid")


def bib_counts(heading_ids: Iterable[int]) -> dict[int, tuple[int, str]]:
    """How many bibs have each heading, and the title of one. Counting stops just past COUNT_UP_TO."""
    statement = f"""
        SELECT wanted, bibs, coalesce((SELECT label FROM {RECORDS} AS bib WHERE id = first), '')
        FROM unnest({NUMBERS}) AS wanted, LATERAL (
            SELECT count(*) AS bibs, min(bib_id) AS first
            FROM (SELECT bib_id FROM linking_usage WHERE headings @> ARRAY[wanted] LIMIT {COUNT_UP_TO + 1}) AS b
        ) AS counted
    """
    return {key: (bibs, title) for key, bibs, title in fetch(statement, [numbers(heading_ids)], indexed=True)}


def left_for_review(job_id: int) -> int:
    """The number of headings that await a decision because the job changed or deleted their authorities."""
    return int(fetch(_LEFT_FOR_REVIEW, {"job": job_id}, indexed=True)[0][0])
