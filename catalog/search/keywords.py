"""Searching bibs and authorities by words, identifiers and filters.

`results.Results` combines a `Search` with a query, and is what pages, exports and streams use.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models.expressions import RawSQL

from catalog import keys, words
from catalog.folding import folded_words
from catalog.keys import AUTHORITY, BIB, KeySpec
from catalog.models import Record, RecordQuerySet, SearchEntry
from catalog.normalisers import OCLC_AGENCY, oclc, uuid_in
from catalog.sql import NUMBERS, numbers
from catalog.store.relations import HOLDERS_OF_WANTED, RECORDS, SEARCH_ENTRIES
from common.bulk import fetch, using_indexes
from common.errors import InputError
from common.paging import MoreThan, Page, Total, count

# Up to this many results are counted and sorted alphabetically. More are listed newest first.
MOST_SORTED = 1000
# How many records are read through to see whether a search is a common one,
SAMPLE_SIZE = 2000
# and how many times as far it is then worth reading on, rather than asking the index.
SAMPLES_WORTH_SCANNING = 15
# A live record is neither suppressed nor deleted, and "either" takes every status.
LIVE, SUPPRESSED, DELETED, EITHER = "live", "suppressed", "deleted", "either"
_IS_SUPPRESSED = f"EXISTS (SELECT FROM {RECORDS} AS record WHERE id = entry.record_id AND suppressed)"
_NEWEST = 2**63 - 1
_CURSOR = re.compile(r"(?P<kind>from|newer|older)-(?P<number>[0-9]{1,18})")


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
    """A piece of SQL and its parameters."""

    sql: str
    params: tuple[object, ...] = ()


@dataclass(frozen=True)
class Search:
    record_type: str
    text: str = ""
    scope: str = "keyword"
    heading_type: str = ""
    source_file: str = ""
    status: str = LIVE

    @property
    def is_everything(self) -> bool:
        """Whether it asks for every live record of its type."""
        return self == Search(self.record_type, scope=self.scope)

    def records(self) -> RecordQuerySet:
        """Every record that matches."""
        return Record.objects.filter(id__in=RawSQL(*self.ids_sql()))

    def ids_sql(self, limit: str = "") -> Condition:
        """A query for the `record_id` of every record that matches."""
        select = f"SELECT record_id FROM {SEARCH_ENTRIES} AS entry WHERE"
        return joined(" UNION ", [Condition(f"{select} {sql} {limit}", params) for sql, params in self._alternatives])

    def page(self, cursor: str, size: int) -> Page[Record]:
        """The first page, or the one that another's `before` or `after` names."""
        kind, number = read_cursor(cursor)
        if kind == "newer":
            ids = self._nearest(number, size + 1, newer=True)
            return self._newest_first(ids[:size][::-1], has_before=len(ids) > size, has_after=True)
        if kind == "older":
            ids = self._nearest(number, size + 1)
            return self._newest_first(ids[:size], has_before=True, has_after=len(ids) > size)
        ids = self._read_through(_NEWEST, MOST_SORTED + 1) or self._any(MOST_SORTED + 1)
        if len(ids) > MOST_SORTED:
            return self._newest_first(self._nearest(_NEWEST, size), has_before=False, has_after=True)
        return self.sorted_page(ids, number, size)

    def sorted_page(self, ids: list[int], start: int, size: int) -> Page[Record]:
        return Page(
            in_order(self._alphabetical(ids)[start : start + size]),
            before=f"from-{max(start - size, 0)}" if start else None,
            after=f"from-{start + size}" if start + size < len(ids) else None,
            counter=lambda: Total(len(ids)),
        )

    def _newest_first(self, ids: list[int], *, has_before: bool, has_after: bool) -> Page[Record]:
        return Page(
            in_order(ids),
            before=f"newer-{ids[0]}" if ids and has_before else None,
            after=f"older-{ids[-1]}" if ids and has_after else None,
            counter=self._many,
        )

    def _many(self) -> Total:
        """The planner estimates the size of the catalogue well, and the records that have a word badly."""
        if self.is_everything:
            with using_indexes():
                return count(SearchEntry.objects.filter(record_type=self.record_type, deleted=False))
        return MoreThan(MOST_SORTED, exact=False)

    def _nearest(self, start: int, limit: int, *, newer: bool = False) -> list[int]:
        """The matches next to an id.

        The index reads all of a word's records before it can order them, which is slow for a common word,
        and a scan is slow for a rare one. The planner guesses badly, so a sample decides.
        """
        return self._read_through(start, limit, newer=newer) or self._look_up(start, limit, newer=newer)

    def _read_through(self, start: int, limit: int, *, newer: bool = False) -> list[int]:
        """As many matches as are asked for, or none if they lie too far apart."""
        ids = self._scan(start, limit, SAMPLE_SIZE, newer=newer)
        if limit > len(ids) >= limit / SAMPLES_WORTH_SCANNING:
            ids = self._scan(start, limit, 2 * SAMPLE_SIZE * SAMPLES_WORTH_SCANNING, newer=newer)
        return ids if len(ids) == limit else []

    def _any(self, limit: int) -> list[int]:
        """At least `limit` matches, or all there are. With no order to find, the index stops reading early."""
        every = self.ids_sql(f"LIMIT {limit}")
        return [record_id for (record_id,) in fetch(every.sql, every.params, indexed=True)]

    def _scan(self, start: int, limit: int, how_far: int, *, newer: bool) -> list[int]:
        beyond, within, order = (">", "<=", "ASC") if newer else ("<", ">=", "DESC")
        matches = joined(" OR ", self._alternatives)
        # The row comparison forces the index on (record_type, record_id). The primary key would scan both types.
        by_type = f"ORDER BY record_type {order}, record_id {order}"
        statement = f"""
            SELECT record_id FROM (
                SELECT * FROM {SEARCH_ENTRIES} AS entries
                WHERE (record_type, record_id) {beyond} (%s, %s) AND record_type {within} %s {by_type} LIMIT %s
            ) AS entry
            WHERE {matches.sql} {by_type} LIMIT %s
        """
        rows = fetch(
            statement, [self.record_type, start, self.record_type, how_far, *matches.params, limit], indexed=True
        )
        return [record_id for (record_id,) in rows]

    def _look_up(self, start: int, limit: int, *, newer: bool) -> list[int]:
        beyond, order = (">", "ASC") if newer else ("<", "DESC")
        every = self.ids_sql()
        # Adding zero hides the id's index from the planner, which would otherwise scan it for the order.
        statement = f"""
            SELECT record_id FROM ({every.sql}) AS hit
            WHERE record_id + 0 {beyond} %s ORDER BY record_id + 0 {order} LIMIT %s
        """
        return [record_id for (record_id,) in fetch(statement, [*every.params, start, limit], indexed=True)]

    def _alphabetical(self, ids: list[int]) -> list[int]:
        """Records whose title or heading begins with the search come first."""
        typed = folded_words(self.text)
        statement = f"SELECT label, id FROM {RECORDS} AS record WHERE id = ANY({NUMBERS})"
        rows = fetch(statement, [numbers(ids)], indexed=True)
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
        if self.status in (LIVE, SUPPRESSED):
            conditions.append(Condition(f"NOT deleted AND {'NOT ' * (self.status == LIVE)}{_IS_SUPPRESSED}"))
        return joined(" AND ", conditions)

    def _has_identifier(self, specs: tuple[KeySpec, ...]) -> Condition:
        wanted = [spec.key(self.record_type, value) for spec in specs if (value := spec.normalise(self.text))]
        if keys.SYSTEM_NUMBER in specs and self.text.isdigit():
            number = oclc(OCLC_AGENCY + self.text)
            wanted += [spec.key(self.record_type, number) for spec in (keys.SYSTEM_NUMBER, keys.FORMER_NUMBER)]
        return Condition(
            f"""record_id IN (
                SELECT record_id FROM unnest(%s::text[]) AS wanted, LATERAL {HOLDERS_OF_WANTED} AS hits
                UNION ALL
                SELECT id FROM {RECORDS} AS record WHERE %s::uuid IN (uuid, source_uuid) AND record_type = %s
            )""",
            ([*map(keys.filed_as, wanted)], uuid_in(self.text) or None, self.record_type),
        )


def read_cursor(cursor: str) -> tuple[str, int]:
    if place := _CURSOR.fullmatch(cursor or "from-0"):
        return place["kind"], int(place["number"])
    raise InputError("That page link is damaged. Start again from the first page.")


def joined(operator: str, conditions: list[Condition]) -> Condition:
    return Condition(
        operator.join(f"({condition.sql})" for condition in conditions),
        tuple(param for condition in conditions for param in condition.params),
    )


def in_order(ids: list[int]) -> list[Record]:
    records = Record.objects.in_bulk(ids)
    return [records[record_id] for record_id in ids]
