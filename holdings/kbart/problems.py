"""What there is to say about a line of a title list, and the report of it all."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import IO, NamedTuple

import orjson

from common.spreadsheet import write_csv

PROBLEM_HEADINGS = ("Line", "Outcome", "Title", "Column", "Value", "Reason")
# Of each outcome, this many are shown on the job's page.
SHOWN = 25
SHOWN_CHARACTERS = 300


class Outcome(StrEnum):
    FAILED = "Row not loaded"
    KEPT = "Kept as typed"
    REPAIRED = "Repaired"
    DELETED = "Marked as deleted"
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


class ProblemLog:
    """Holds problems in a scratch file, since every row of a huge list may have one."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self.counts: Counter[str] = Counter()
        self.first: dict[str, list[dict[str, object]]] = {outcome: [] for outcome in Outcome}

    def add(self, problems: list[Problem]) -> None:
        for problem in problems:
            self._note(problem)
            self._scratch.write(orjson.dumps(tuple(problem)) + b"\n")

    def write(self, out: IO[bytes], duplicates: Iterable[tuple[int, int]]) -> int:
        """Write all in line order, with the duplicates, which only the database can find."""
        self._scratch.seek(0)
        logged = (Problem(*orjson.loads(line)) for line in self._scratch)
        problems = heapq.merge(logged, self._repeats(duplicates), key=lambda problem: problem.line)
        return write_csv(out, PROBLEM_HEADINGS, problems)

    def _repeats(self, duplicates: Iterable[tuple[int, int]]) -> Iterator[Problem]:
        for line, first in duplicates:
            problem = Problem(line, Outcome.DUPLICATE, "", "", "", f"The same as line {first}.")
            self._note(problem)
            yield problem

    def _note(self, problem: Problem) -> None:
        self.counts[problem.outcome] += 1
        if self.counts[problem.outcome] <= SHOWN:
            short = problem._replace(title=problem.title[:SHOWN_CHARACTERS], value=problem.value[:SHOWN_CHARACTERS])
            self.first[problem.outcome].append(short._asdict())
