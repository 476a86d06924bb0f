"""The kinds of item that a stream can follow. Higher apps register theirs."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, TypeVar

from django.db.models import QuerySet


class ItemKind(ABC):
    """Rows that are never erased, whose version rises whenever their content changes."""

    name: ClassVar[str]
    label: ClassVar[str]
    subtypes: ClassVar[tuple[str, ...]] = ()  # kinds that are a part of this one

    @abstractmethod
    def all_items(self) -> QuerySet[Any]:
        """Every item, deleted or not, annotated with item_version, item_kind and item_label."""

    @abstractmethod
    def current(self, items: QuerySet[Any], filter_: str) -> QuerySet[Any]:
        """Those of `items` that exist and pass the filter. Raises InputError for a bad filter."""

    @abstractmethod
    def describe(self, filter_: str) -> str:
        """The filter in a librarian's words."""


Kind = TypeVar("Kind", bound=type[ItemKind])
ITEM_KINDS: dict[str, ItemKind] = {}


def register(kind: Kind) -> Kind:
    ITEM_KINDS[kind.name] = kind()
    return kind


def item_kind(name: str) -> ItemKind:
    return ITEM_KINDS[name]
