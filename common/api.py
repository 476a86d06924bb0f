"""What the API's operations share: one way to page and one way to validate."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.forms import BaseForm
from ninja import Field, Schema

from common.paging import PAGE_SIZE, Page, paginate

Item = TypeVar("Item")
Form = TypeVar("Form", bound=BaseForm)

LARGEST_PAGE = 1000


class Paging(Schema):
    after: str = Field("", description="The `next` of the previous page.")
    limit: int = Field(PAGE_SIZE, ge=1, le=LARGEST_PAGE)


class Listing(Schema, Generic[Item]):
    items: list[Item]
    next: str | None
    total: int
    total_is_exact: bool


def listing(rows: QuerySet[Any, Any], order: Sequence[str], paging: Paging) -> dict[str, Any]:
    """The body for an operation with `response=Listing[Thing]` and `paging: Query[Paging]`."""
    return listing_of(paginate(rows, order, {"after": paging.after}, paging.limit))


def listing_of(page: Page[Any]) -> dict[str, Any]:
    return {
        "items": page.rows,
        "next": page.after,
        "total": page.total.number,
        "total_is_exact": page.total.exact,
    }


def valid(form: Form) -> Form:
    """Validate with the page's own form. Its errors become a 422 that names each field."""
    if not form.is_valid():
        raise ValidationError(form.errors.as_data())
    return form
