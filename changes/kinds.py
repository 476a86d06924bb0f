"""The kinds of item that a stream can follow. Higher apps register theirs."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, TypeVar

from django.db.models import QuerySet


class Dependencies(NamedTuple):
    """Everything that can change an item's version, or whether it passes a filter."""

    topics: tuple[str, ...]  # of the journal
    # What the filter's text stands for just now, such as a saved search's query or the date of "today".
    meaning: str = ""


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

    def dependencies(self, filter_: str) -> Dependencies | None:
        """None if the journal cannot tell, so that every item must be compared."""
        return None

    def items_affected(self, topic: str, ids: list[int], limit: int) -> list[int]:
        """The items that a write to these ids may have changed. Those beyond the limit may be left out."""
        return ids


Kind = TypeVar("Kind", bound=type[ItemKind])
ITEM_KINDS: dict[str, ItemKind] = {}


def register(kind: Kind) -> Kind:
    ITEM_KINDS[kind.name] = kind()
    return kind


def item_kind(name: str) -> ItemKind:
    return ITEM_KINDS[name]
