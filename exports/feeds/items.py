"""What streams can follow. A filter is the query string of the items' own search page."""

from collections.abc import Collection
from typing import Any, ClassVar

import numpy as np
from django.db.models import Case, F, Func, Model, QuerySet, TextField, Value, When
from django.db.models.expressions import RawSQL
from django.http import QueryDict

from catalog.forms import SearchForm, search_for, search_summary
from catalog.keys import AUTHORITY, BIB
from catalog.marc import stored
from catalog.models import Record
from catalog.search.engine import listed
from catalog.search.keywords import LIVE, SCOPES, Condition
from catalog.search.query import CatalogueTerm
from catalog.search.results import Results
from catalog.search.terms import STATUSES, records_of
from catalog.store import lookups, moments
from changes import journal
from changes.kinds import Dependencies, ItemKind, register
from changes.sql import among
from common.bulk import batched
from common.errors import InputError
from common.forms import named_problems
from common.text import is_id
from exports.eholdings.expressions import concat
from holdings.effective import readable
from holdings.filters import check_names
from holdings.models import Holding, Package
from holdings.search import PackageSearch, Search, TitleSearch
from jobs import scheduler

REPEATABLE_KEYS = ("package", "holding", "tag", "access_status")
ONLY_READABLE = "readable=true"
# The journal's topics, as the triggers in the migrations of holdings and imports name them.
HOLDINGS, PACKAGES, TITLES_OF_PACKAGES, SUPPLIED = "holdings", "packages", "titles of packages", "supplied records"
# The query terms whose answer for a record changes only with a write under this topic.
TERM_TOPICS = {
    **{name: moments.TOPIC for scopes in SCOPES.values() for name in scopes},
    **dict.fromkeys(("heading_type", "source_file", "status", "changed", "scan"), moments.TOPIC),
    "record_set": SUPPLIED,
}
# Up to this many records are tested one by one. The query engine would read its indexes for the whole catalogue.
MOST_TESTED = 5_000
RECORDS_READ_AT_ONCE = 250

scheduler.CHORES[journal.tidy_the_journal] = 60


def _query(filter_: str, known: Collection[str]) -> QueryDict:
    """Search pages ignore what they cannot use, but here that would quietly follow the wrong items."""
    query = QueryDict(filter_)
    for key, values in query.lists():
        if key not in known:
            raise InputError(f"There is no filter named “{key}”. Choose from: {', '.join(known)}.")
        if len(set(values)) > 1 and key not in REPEATABLE_KEYS:
            raise InputError(f"{key}: Give only one.")
    return query


def _numbered(key: str, numbers: list[str]) -> list[Model]:
    if not all(map(is_id, numbers)):
        raise InputError(f"{key}: Give its number, as in the address of its page.")
    rows: dict[int, Any] = (Package if key == "package" else Holding).objects.in_bulk(list(map(int, numbers)))
    if missing := [number for number in numbers if int(number) not in rows]:
        raise InputError(f"There is no {key} with the number {missing[0]}.")
    return list(rows.values())


def _only_readable(filter_: str) -> bool:
    value = QueryDict(filter_).get("readable")
    if value not in (None, "true"):
        raise InputError("readable: Give “true”, or leave it out.")
    return bool(value)


def _with_owner(name: str, owner: str) -> Func:
    # Unlike Concat, this is null for a missing item, so PostgreSQL can leave it until it knows what changed.
    return concat(name, Value(" ("), owner, Value(")"))


class KnowledgeBaseItems(ItemKind):
    search: ClassVar[type[Search]]
    # Keys that name items by id, beside the search's own, with the column that each restricts.
    id_keys: ClassVar[dict[str, str]]
    other_keys: ClassVar[tuple[str, ...]] = ()

    def current(self, items: QuerySet[Any], filter_: str) -> QuerySet[Any]:
        search, named = self._read(filter_)
        check_names(search)
        found: QuerySet[Any] = search.filter(items)
        return found.filter(**{f"{self.id_keys[key]}__in": [row.pk for row in rows] for key, rows in named.items()})

    def describe(self, filter_: str) -> str:
        search, named = self._read(filter_)
        parts = [", ".join(map(str, rows)) for rows in named.values()]
        return "; ".join(filter(None, [*parts, search.describe()]))

    def _read(self, filter_: str) -> tuple[Any, dict[str, list[Model]]]:
        query = _query(filter_, [*self.id_keys, *self.search.base_fields, *self.other_keys])
        search = self.search(query)
        if not search.is_valid():
            raise InputError(" ".join(named_problems(search)))
        return search, {key: _numbered(key, query.getlist(key)) for key in self.id_keys if key in query}


@register
class Holdings(KnowledgeBaseItems):
    name = "holdings"
    label = "Titles in packages"
    search = TitleSearch
    id_keys = {"package": "package", "holding": "pk"}
    other_keys = ("readable",)

    def current(self, items: QuerySet[Any], filter_: str) -> QuerySet[Any]:
        found = super().current(items, filter_)
        return readable(found) if _only_readable(filter_) else found

    def describe(self, filter_: str) -> str:
        return "; ".join(filter(None, [super().describe(filter_), "Only what readers get" * _only_readable(filter_)]))

    def dependencies(self, filter_: str) -> Dependencies:
        return Dependencies((HOLDINGS, TITLES_OF_PACKAGES))

    def items_affected(self, topic: str, ids: list[int], limit: int) -> list[int]:
        if topic == TITLES_OF_PACKAGES:
            return list(Holding.objects.filter(package__in=ids).values_list("pk", flat=True)[:limit])
        return ids

    def all_items(self) -> QuerySet[Any]:
        return Holding.objects.with_version().annotate(
            item_version=F("version"),
            item_kind=Value(self.name, TextField()),
            item_label=_with_owner("publication_title", "package__name"),
        )


@register
class Packages(KnowledgeBaseItems):
    name = "packages"
    label = "Packages"
    search = PackageSearch
    id_keys = {"package": "pk"}

    def dependencies(self, filter_: str) -> Dependencies:
        return Dependencies((PACKAGES,))

    def all_items(self) -> QuerySet[Any]:
        return Package.objects.annotate(
            item_version=F("version"),
            item_kind=Value(self.name, TextField()),
            item_label=_with_owner("name", "provider__name"),
        )


def _catalogue_terms(search: Results) -> list[CatalogueTerm]:
    return [term for term in search.query.terms() if isinstance(term, CatalogueTerm)] if search.query else []


def _matches(search: Results, records: QuerySet[Record]) -> Condition:
    """SQL for the ids of those of these live records that the search finds, and perhaps of others that it finds."""
    if search.query is None or records[MOST_TESTED:].exists():
        return search.ids_sql(records)

    def found_in(others: QuerySet[Record]) -> set[int]:
        return set(among(others, ids).values_list("pk", flat=True))

    ids = list(records.values_list("pk", flat=True))
    answers = {term: found_in(records_of(term, search.words.record_type)) for term in _catalogue_terms(search)}
    matching = [
        pk
        for some in batched(found_in(search.words.records()), RECORDS_READ_AT_ONCE)
        for pk, data in lookups.contents(some).items()
        if search.query.matches(stored.decode(data), {term: pk in found for term, found in answers.items()}.__getitem__)
    ]
    return listed(np.array(matching, np.int64))


class CatalogueItems(ItemKind):
    record_types: ClassVar[tuple[str, ...]]

    def all_items(self) -> QuerySet[Any]:
        return Record.objects.filter(record_type__in=self.record_types).annotate(
            item_version=F("version"),
            item_kind=Case(When(record_type=BIB, then=Value(Bibs.name)), default=Value(Authorities.name)),
            item_label=F("label"),
        )

    def current(self, items: QuerySet[Any], filter_: str) -> QuerySet[Any]:
        items = items.filter(STATUSES[LIVE])
        if not filter_:
            return items
        selects = [_matches(search, items) for search in self._searches(filter_)]
        sql = " UNION ALL ".join(f"({select.sql})" for select in selects)
        return items.filter(pk__in=RawSQL(sql, [param for select in selects for param in select.params]))

    def dependencies(self, filter_: str) -> Dependencies | None:
        searches = self._searches(filter_) if filter_ else []
        terms = [(term, search.words.record_type) for search in searches for term in _catalogue_terms(search)]
        if any(term.name not in TERM_TOPICS for term, _ in terms):
            return None
        topics = {moments.TOPIC, *(TERM_TOPICS[term.name] for term, _ in terms)}
        # A term's SQL has the day or the record set that its words name just now.
        meanings = [records_of(*each).query.sql_with_params() for each in terms]
        return Dependencies(tuple(sorted(topics)), repr(([search.as_query() for search in searches], meanings)))

    def _searches(self, filter_: str) -> list[Results]:
        query = _query(filter_, self._fields())
        return [search_for(record_type, query) for record_type in self.record_types]

    def describe(self, filter_: str) -> str:
        fields = self._fields()
        return "; ".join(
            search_summary({key: str(value)})
            if key == "saved"
            else f"{fields[key].label}: {dict(getattr(fields[key].field, 'choices', ())).get(value, value)}"
            for key, value in _query(filter_, fields).items()
            if value
        )

    def _fields(self) -> dict[str, Any]:
        """Not the status, since a stream decides for itself what is deleted."""
        return {field.name: field for field in SearchForm(self.record_types[0], {}) if field.name != "status"}


@register
class Bibs(CatalogueItems):
    name = "bibs"
    label = "Bibs"
    record_types = (BIB,)


@register
class Authorities(CatalogueItems):
    name = "authorities"
    label = "Authorities"
    record_types = (AUTHORITY,)


@register
class Records(CatalogueItems):
    name = "records"
    label = "Bibs and authorities"
    subtypes = (Bibs.name, Authorities.name)
    record_types = (BIB, AUTHORITY)
