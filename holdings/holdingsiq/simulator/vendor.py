"""The simulated library's holdings, and the ways in which they change.

The vendor's catalogue is a line of numbered places, each one title in one package. Rows are encoded
once into an append-only temporary file, so a snapshot is only an array of row numbers and a page is
a few reads.
"""

import os
import random
import tempfile
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, cycle
from operator import add

import orjson

from holdings.holdingsiq.simulator import content
from holdings.holdingsiq.simulator.content import Row, Years

_package = lru_cache(maxsize=64)(content.package)


class RowFile:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the simulator
        self._ends = array("Q", [0])

    def append(self, rows: Iterable[Row]) -> range:
        first = len(self._ends) - 1
        for row in rows:
            self._ends.append(self._ends[-1] + self._file.write(orjson.dumps(row) + b","))
        return range(first, len(self._ends) - 1)

    def flush(self) -> None:
        """Make the appended rows readable."""
        self._file.flush()

    def read(self, numbers: Sequence[int]) -> bytes:
        """The rows as the inside of a JSON array."""
        spans: list[list[int]] = []
        for number in numbers:
            if spans and spans[-1][1] == number:
                spans[-1][1] += 1
            else:
                spans.append([number, number + 1])
        ends, handle = self._ends, self._file.fileno()
        return b"".join(os.pread(handle, ends[b] - ends[a], ends[a]) for a, b in spans)[:-1]

    def close(self) -> None:
        self._file.close()


@dataclass(frozen=True)
class Selection:
    """For each place, its first row and how many it has: none when it is not selected."""

    first: "array[int]"
    count: "array[int]"

    def rows_at(self, place: int) -> range:
        return range(self.first[place], self.first[place] + self.count[place])

    @cached_property
    def rows(self) -> Sequence[int]:
        ends = map(add, self.first, self.count)
        return array("I", chain.from_iterable(map(range, self.first, ends)))

    def resources(self) -> int:
        return len(self.count) - self.count.count(0)


class Vendor:
    def __init__(self, holdings: int, seed: int = 0) -> None:
        self.places = holdings + holdings // 4 + 10
        self.titles = self.places * 3 // 4  # so that a third of the titles are in two packages
        self.file = RowFile()
        self._starts = list(self._package_starts())
        self._random = random.Random(seed)
        self._now = Selection(array("I", [0]) * self.places, array("H", [0]) * self.places)
        self._coverage: dict[int, list[Years]] = {}
        self._revisions: Counter[tuple[str, int]] = Counter()
        self._overrides: dict[int, Row] = {}
        self._subscribed = holdings + holdings // 9 + 1  # the packages beyond stay unselected
        for number in range(holdings):
            self.select(number + number // 9)  # every tenth place stays unselected

    def _package_starts(self) -> Iterator[int]:
        unit = min(max(self.places // 60, 1), 400)
        start = 0
        for weight in cycle((8, 3, 1, 5, 2, 20, 1, 4)):
            if start >= self.places:
                return
            yield start
            start += min(unit * weight, self.titles)

    @property
    def packages(self) -> range:
        return range(len(self._starts))

    def package_number(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

    def places_in(self, package: int) -> range:
        following = self._starts[package + 1 : package + 2] or [self.places]
        return range(self._starts[package], following[0])

    def places_of(self, title: int) -> range:
        return range(title, self.places, self.titles)

    def package(self, number: int) -> content.Package:
        return _package(number, self._revisions["package", number])

    def title_at(self, place: int) -> content.Title:
        number = place % self.titles
        return content.title(number, self._revisions["title", number])

    def coverage_at(self, place: int) -> list[Years]:
        return self._coverage.get(place) or content.first_coverage(place)

    def rows_at(self, place: int) -> list[Row]:
        title, package = self.title_at(place), self.package(self.package_number(place))
        link = content.url(title, package, self._revisions["url", place])
        embargo = content.embargo(place, title)
        rows = [content.row(title, package, span, link, embargo) for span in self.coverage_at(place)]
        return [row | self._overrides[place] for row in rows] if place in self._overrides else rows

    def is_selected(self, place: int) -> bool:
        return self._now.count[place] > 0

    def selected(self) -> list[int]:
        return [place for place, count in enumerate(self._now.count) if count]

    def freeze(self) -> Selection:
        self.file.flush()
        return Selection(self._now.first[:], self._now.count[:])

    def select(self, place: int) -> None:
        rows = self.file.append(self.rows_at(place))
        self._now.first[place], self._now.count[place] = rows.start, len(rows)

    def unselect(self, place: int) -> None:
        self._now.count[place] = 0

    def move_url(self, place: int) -> None:
        self._revisions["url", place] += 1
        self._rewrite([place])

    def rename_title(self, place: int) -> None:
        self._revisions["title", place % self.titles] += 1
        self._rewrite(self.places_of(place % self.titles))

    def rename_package(self, place: int) -> None:
        self._revisions["package", self.package_number(place)] += 1
        self._rewrite(self.places_in(self.package_number(place)))

    def set_coverage(self, place: int, coverage: list[Years]) -> None:
        self._coverage[place] = coverage
        self._rewrite([place])

    def add_range(self, place: int) -> None:
        coverage = self.coverage_at(place)
        self.set_coverage(place, [(coverage[0][0] - 4, coverage[0][0] - 2), *coverage])

    def drop_range(self, place: int) -> None:
        """Drop the first range or, when it is the only one, its first year."""
        (start, end), *rest = self.coverage_at(place)
        self.set_coverage(place, rest or [(start + 1, end and max(end, start + 1))])

    def override(self, place: int, **fields: object) -> None:
        """Put any values at all into the holding's rows."""
        self._overrides[place] = fields
        self._rewrite([place])

    def drift(self, changes: int) -> None:
        """Make so many seeded changes of the everyday kinds."""
        kinds = (self.unselect, self.move_url, self.rename_title, self.add_range, self.drop_range)
        for _ in range(changes):
            place = self._random.randrange(self._subscribed)
            change = self._random.choice(kinds) if self.is_selected(place) else self.select
            change(place)

    def _rewrite(self, places: Iterable[int]) -> None:
        for place in filter(self.is_selected, places):
            self.select(place)
