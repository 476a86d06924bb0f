"""Named groups of records that a higher app keeps, such as record sets, for its sibling apps to read."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import QuerySet


class Grouping(NamedTuple):
    # Each group's name, by its id.
    names: Callable[[], dict[int, str]]
    # Rows with a `group` and a `record_id`.
    members: Callable[[], QuerySet[Any]]
    # The journal's topic for the records that join or leave.
    topic: str


GROUPINGS: dict[str, Grouping] = {}
