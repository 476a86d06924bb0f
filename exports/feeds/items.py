"""What streams can follow. A filter is the query string of the items' own search page."""

from collections.abc import Collection
from typing import Any, ClassVar

from django.db.models import Case, F, Func, Model, QuerySet, TextField, Value, When
from django.db.models.expressions import RawSQL
from django.http import QueryDict

from catalog.forms import SearchForm, search_for, search_summary
from catalog.keys import AUTHORITY, BIB
from catalog.models import Record
from catalog.search.keywords import LIVE
from catalog.search.terms import STATUSES
from changes.kinds import ItemKind, register
from common.errors import InputError
from common.forms import named_problems
from common.text import is_id
from exports.eholdings.expressions import concat
from holdings.effective import readable
from holdings.filters import check_names
from holdings.models import Holding, Package
from holdings.search import PackageSearch, Search, TitleSearch

REPEATABLE_KEYS = ("package", "holding", "tag", "access_status")
ONLY_READABLE = "readable=true"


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

    def all_items(self) -> QuerySet[Any]:
        return Package.objects.annotate(
            item_version=F("version"),
            item_kind=Value(self.name, TextField()),
            item_label=_with_owner("name", "provider__name"),
        )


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
        query = _query(filter_, self._fields())
        selects = [search_for(record_type, query).ids_sql(items) for record_type in self.record_types]
        sql = " UNION ALL ".join(f"({select.sql})" for select in selects)
        return items.filter(pk__in=RawSQL(sql, [param for select in selects for param in select.params]))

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
