"""What there is to say about a line of a title list."""

from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    FAILED = "Row not loaded"
    KEPT = "Kept as typed"
    REPAIRED = "Repaired"
    DUPLICATE = "Duplicate row"


class Problem(NamedTuple):
    line: int
    outcome: Outcome
    title: str
    column: str
    value: str
    reason: str


class Reading(NamedTuple):
    """What a cell was taken to mean, with a remark unless that was beyond doubt."""

    value: str
    outcome: Outcome | None = None
    reason: str = ""


def kept(typed: str, reason: str) -> Reading:
    return Reading(typed, Outcome.KEPT, reason)


def repaired(value: str, why: str) -> Reading:
    return Reading(value, Outcome.REPAIRED, f"Read as {value}: {why}.")
