from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class ChangeType(StrEnum):
    NEW = "NEW"
    MODIFIED = "MODIFIED"
    DELETED = "DELETED"


class Change(NamedTuple):
    stream_id: int
    item_id: int
    kind: str  # the item's own kind: `bibs` or `authorities` in a stream of `records`
    version: int
    type: ChangeType
    label: str
    collection: int  # when it was collected, as a serial number


@dataclass(frozen=True)
class StreamConfig:
    """A stream's markers, looked at through another filter than its own."""

    stream_id: int
    filter: str


Collector = Callable[[Sequence[Change]], object]
