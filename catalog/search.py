"""Searching bibs and authorities by words, identifiers and filters.

`forms.search_for` makes a `Search` from a query string. Exports and streams take all its `records()`;
pages take a `page()` at a time.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models.expressions import RawSQL

from catalog import keys, words
from catalog.folding import folded_words
from catalog.keys import AUTHORITY, BIB, KeySpec
from catalog.models import Record, RecordQuerySet
from catalog.normalisers import uuid_in
from catalog.sql import NUMBERS, fetch, numbers

# Up to this many results are counted and sorted alphabetically. More are listed newest first.
MOST_SORTED = 1000
# How many records are simply read through before the index is asked.
SCANNED_FIRST = 20_000
LIVE, DELETED, EITHER = "live", "deleted", "either"
_NEWEST = 2**63 - 1
_CURSOR = re.compile(r"(?P<kind>from|before|after)-(?P<number>[0-9]{1,18})")


class Scope(NamedTuple):
    label: str
    zones: str = ""
    specs: tuple[KeySpec, ...] = ()


SCOPES = {
    BIB: {
        "keyword": Scope("Keyword", words.TITLE + words.CONTRIBUTOR + words.OTHER, keys.STOCK_SPECS[BIB]),
        "title": Scope("Title", words.TITLE),
        "contributor": Scope("Contributor", words.CONTRIBUTOR),
        "identifier": Scope("Identifier", specs=keys.STOCK_SPECS[BIB]),
    },
    AUTHORITY: {
        "keyword": Scope("Keyword", words.HEADING + words.REFERENCE, keys.STOCK_SPECS[AUTHORITY]),
        "heading": Scope("Heading, without references", words.HEADING),
        "identifier": Scope("Identifier", specs=keys.STOCK_SPECS[AUTHORITY]),
        "lccn": Scope("LCCN", specs=(keys.LCCN, keys.CANCELLED_LCCN)),
    },
}


class Condition(NamedTuple):
    """SQL about a row of the search entries."""

    sql: str
    params: tuple[object, ...] = ()


class Results(NamedTuple):
    ids: list[int]
    # None when there are more than MOST_SORTED.
    total: int | None
    previous_cursor: str
    next_cursor: str


@dataclass(frozen=True)
class Search:
    record_type: str
    text: str = ""
    scope: str = "keyword"
    heading_type: str = ""
    source_file: str = ""
    status: str = LIVE

    def records(self) -> RecordQuerySet:
        """Every record that matches."""
        return Record.objects.filter(id__in=RawSQL(*self.ids_sql()))

    def ids_sql(self) -> Condition:
        """A query for the `record_id` of every record that matches."""
        select = "SELECT record_id FROM catalog_searchentry WHERE "
        return _joined(" UNION ", [Condition(select + sql, params) for sql, params in self._alternatives])

    def page(self, cursor: str, size: int) -> Results:
        place = _CURSOR.fullmatch(cursor)
        kind, number = (place["kind"], int(place["number"])) if place else ("from", 0)
        if kind == "after":
            ids = self._nearest(number, size + 1, newer=True)
            return _newest_first(ids[:size][::-1], has_previous=len(ids) > size, has_next=True)
        if kind == "before":
            ids = self._nearest(number, size + 1)
            return _newest_first(ids[:size], has_previous=True, has_next=len(ids) > size)
        ids = self._nearest(_NEWEST, MOST_SORTED + 1)
        if len(ids) > MOST_SORTED:
            return _newest_first(ids[:size], has_previous=False, has_next=True)
        return Results(
            self._alphabetical(ids)[number : number + size],
            len(ids),
            f"from-{max(number - size, 0)}" if number else "",
            f"from-{number + size}" if number + size < len(ids) else "",
        )

    def _nearest(self, start: int, count: int, *, newer: bool = False) -> list[int]:
        """The matches next to an id.

        The index lists all of a word's records before it gives one, which is slow for a common word,
        and a scan is slow for a rare one. The planner guesses badly, so both are tried, in that order.
        """
        beyond, order = (">", "ASC") if newer else ("<", "DESC")
        matches = _joined(" OR ", self._alternatives)
        scanned = fetch(
            f"""
            SELECT record_id FROM (
                SELECT * FROM catalog_searchentry WHERE record_type = %s AND record_id {beyond} %s
                ORDER BY record_id {order} LIMIT %s
            ) AS entry
            WHERE {matches.sql} ORDER BY record_id {order} LIMIT %s
            """,
            *(self.record_type, start, SCANNED_FIRST, *matches.params, count),
        )
        if len(scanned) < count:
            every = self.ids_sql()
            scanned = fetch(
                f"""
                WITH hit AS MATERIALIZED ({every.sql})
                SELECT record_id FROM hit WHERE record_id {beyond} %s ORDER BY record_id {order} LIMIT %s
                """,
                *(*every.params, start, count),
            )
        return [record_id for (record_id,) in scanned]

    def _alphabetical(self, ids: list[int]) -> list[int]:
        """Records whose title or heading begins with the search come first."""
        typed = folded_words(self.text)
        rows = fetch(f"SELECT label, id FROM catalog_record WHERE id = ANY({NUMBERS})", numbers(ids))
        labels = {record_id: folded_words(label) for label, record_id in rows}
        return sorted(labels, key=lambda each: (not labels[each].startswith(typed), labels[each], each))

    @cached_property
    def _alternatives(self) -> list[Condition]:
        """A record matches if it meets any of these, each of which can use an index."""
        scope = SCOPES[self.record_type][self.scope]
        if not self.text:
            # Words and filters belong to one record type, so only a search without either names it.
            of_type = [] if self._filters else [Condition("record_type = %s", (self.record_type,))]
            return [self._filtered("", *of_type)]
        found = []
        if scope.zones and (query := words.tsquery(self.text, scope.zones)):
            found.append(self._filtered(query))
        if scope.specs and (not scope.zones or any(map(str.isdigit, self.text))):
            found.append(self._filtered("", self._has_identifier(scope.specs)))
        return found or [Condition("FALSE")]

    @cached_property
    def _filters(self) -> list[str]:
        values = {
            words.HEADING_TYPE: self.heading_type,
            words.SOURCE_FILE: self.source_file,
            words.DELETED: self.record_type if self.status == DELETED else "",
        }
        return [f"'{zone}{value}'" for zone, value in values.items() if value]

    def _filtered(self, query: str, *others: Condition) -> Condition:
        conditions = list(others)
        if terms := " & ".join(filter(None, [query, *self._filters])):
            conditions.append(Condition("words @@ %s::text::tsquery", (terms,)))
        if self.status == LIVE:
            conditions.append(Condition("NOT deleted"))
        return _joined(" AND ", conditions)

    def _has_identifier(self, specs: tuple[KeySpec, ...]) -> Condition:
        wanted = [spec.key(self.record_type, value) for spec in specs if (value := spec.normalise(self.text))]
        if keys.SYSTEM_NUMBER in specs and self.text.isdigit():
            wanted.append(keys.OCLC_NUMBER.key(self.record_type, f"(ocolc){self.text.lstrip('0')}"))
        return Condition(
            """record_id IN (
                SELECT record_id FROM catalog_matchkey WHERE key = ANY(%s::text[])
                UNION ALL
                SELECT id FROM catalog_record WHERE %s::uuid IN (uuid, source_uuid) AND record_type = %s
            )""",
            (wanted, uuid_in(self.text) or None, self.record_type),
        )


def _joined(operator: str, conditions: list[Condition]) -> Condition:
    return Condition(
        operator.join(f"({condition.sql})" for condition in conditions),
        tuple(param for condition in conditions for param in condition.params),
    )


def _newest_first(ids: list[int], *, has_previous: bool, has_next: bool) -> Results:
    return Results(
        ids,
        None,
        f"after-{ids[0]}" if has_previous and ids else "",
        f"before-{ids[-1]}" if has_next and ids else "",
    )
