"""Paging by key, so that the last page of a million rows is as quick as the first."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import orjson
from django.core.exceptions import ValidationError
from django.db.models import F, Field, Func, QuerySet, Value
from django.db.models.lookups import GreaterThan, LessThan

from common.errors import InputError
from common.text import is_id

Row = TypeVar("Row")

PAGE_SIZE = 50
COUNT_UP_TO = 10_000


@dataclass(frozen=True)
class Total:
    number: int
    exact: bool = True

    def __str__(self) -> str:
        return f"{self.number:,}" if self.exact else f"about {self.number:,}"


class MoreThan(Total):
    """Where counting stopped, for a search whose matches the planner cannot estimate."""

    def __str__(self) -> str:
        return f"more than {self.number:,}"


@dataclass
class Page(Generic[Row]):
    """Rows, and the cursors that common/pager.html turns into links."""

    rows: list[Row]
    before: str | None
    after: str | None
    counter: Callable[[], Total]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def total(self) -> Total:
        return self.counter() if self.before or self.after else Total(len(self.rows))


def paginate(
    rows: QuerySet[Any, Row], order: Sequence[str], query: Mapping[str, Any], size: int = PAGE_SIZE
) -> Page[Row]:
    """The page that `query` names by its `after` or `before` cursor.

    `order` must be unique and run one way: ("sort_title", "id"), or ("-id",).
    """
    names, cursor, backwards = _names(order), _cursor(query), bool(query.get("before"))
    found = _onward(rows, order, query)
    page = list(found[: size + 1])
    more = len(page) > size
    page = page[:size][::-1] if backwards else page[:size]
    has_before, has_after = (more, True) if backwards else (bool(cursor), more)
    return Page(
        page,
        before=_encode(page[0], names) if page and has_before else None,
        after=_encode(page[-1], names) if page and has_after else None,
        counter=lambda: count(rows),
    )


def offset_of(query: Mapping[str, Any], size: int = PAGE_SIZE) -> int:
    """Where the page begins, in a list that is worked out whole and so has positions for cursors."""
    cursor = _cursor(query) or ""
    position = int(cursor) if is_id(cursor) else 0
    return max(position - size, 0) if query.get("before") else position


def page_at(offset: int, rows: list[Row], total: int, size: int = PAGE_SIZE) -> Page[Row]:
    """The page of these rows, which begin at that offset in such a list."""
    end = offset + size
    return Page(rows, str(offset) if offset else None, str(end) if end < total else None, lambda: Total(total))


def paginate_list(rows: list[Row], query: Mapping[str, Any], size: int = PAGE_SIZE) -> Page[Row]:
    offset = offset_of(query, size)
    return page_at(offset, rows[offset : offset + size], len(rows), size)


def paginate_nearby(
    rows: QuerySet[Any, Row],
    among: QuerySet[Any],
    order: Sequence[str],
    query: Mapping[str, Any],
    size: int,
    reach: int,
) -> Page[Row] | None:
    """As `paginate`, or None unless the page lies within the next `reach` of `among`, a superset of the rows.

    It bounds an index scan in search of rows that may be far apart. The caller must replace the page's counter.
    """
    names = _names(order)
    if not (end := _onward(among, order, query).values_list(*names)[reach:].first()):
        return paginate(rows, order, query, size)
    short_of = GreaterThan if _is_descending(order, query) else LessThan
    page = paginate(rows.filter(short_of(_row(map(F, names)), _row(map(Value, end)))), order, query, size)
    return page if (page.before if query.get("before") else page.after) else None


def _onward(rows: QuerySet[Any, Row], order: Sequence[str], query: Mapping[str, Any]) -> QuerySet[Any, Row]:
    """The rows beyond the cursor, nearest first."""
    names, descending = _names(order), _is_descending(order, query)
    found = rows.order_by(*(f"-{name}" if descending else name for name in names))
    if not (cursor := _cursor(query)):
        return found
    beyond = LessThan if descending else GreaterThan
    return found.filter(beyond(_row(map(F, names)), _row(_decode(cursor, found, names))))


def _names(order: Sequence[str]) -> list[str]:
    return [name.removeprefix("-") for name in order]


def _cursor(query: Mapping[str, Any]) -> str | None:
    return query.get("before") or query.get("after")


def _is_descending(order: Sequence[str], query: Mapping[str, Any]) -> bool:
    return order[0].startswith("-") != bool(query.get("before"))


def count(rows: QuerySet[Any, Any]) -> Total:
    """Exact while that is quick, then the planner's estimate."""
    rows = rows.order_by().values("pk")
    counted = rows[: COUNT_UP_TO + 1].count()
    if counted <= COUNT_UP_TO:
        return Total(counted)
    estimate = orjson.loads(rows.explain(format="json"))[0]["Plan"]["Plan Rows"]
    return Total(int(round(max(estimate, COUNT_UP_TO), -3)), exact=False)


def _row(parts: Any) -> Func:
    return Func(*parts, function="ROW", output_field=Field())


def _encode(row: Any, names: list[str]) -> str:
    key = [row[name] if isinstance(row, dict) else getattr(row, name) for name in names]
    return urlsafe_b64encode(orjson.dumps(key)).decode()


def _decode(cursor: str, rows: QuerySet[Any, Any], names: list[str]) -> list[Value]:
    fields = [rows.query.clone().resolve_ref(name).output_field for name in names]
    try:
        key = zip(fields, orjson.loads(urlsafe_b64decode(cursor)), strict=True)
        return [Value(field.to_python(str(value).replace("\0", "")), field) for field, value in key]
    except (ValueError, TypeError, ValidationError):
        raise InputError("That page link is damaged. Start again from the first page.") from None
