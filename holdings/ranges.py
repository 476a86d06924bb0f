"""A holding's coverage ranges, each with its own embargo, depth and address, and what the library's settings leave.

>>> archive, current = Range("1970", "1996", address="/old"), Range("1997", "", "R2Y", address="/new")
>>> [(each.dates, each.embargo) for each in in_force([archive, current], custom_coverage="1990 - 2000")]
[('1990 - 1996', ''), ('1997 - 2000', 'R2Y')]
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from enum import StrEnum
from functools import lru_cache
from typing import Any, NamedTuple

from holdings import coverage
from holdings.columns import RECORD_SEPARATOR
from holdings.coverage import Span

NO_DATES = "No dates given"
# The source columns of Range's fields, in their order.
COLUMNS = (
    "date_first_issue_online",
    "date_last_issue_online",
    "embargo_info",
    "coverage_depth",
    "title_url",
    "num_first_vol_online",
    "num_first_issue_online",
    "num_last_vol_online",
    "num_last_issue_online",
)

_DAY = timedelta(days=1)


class Depth(StrEnum):
    """KBART's values of coverage_depth."""

    FULL_TEXT = "fulltext"
    SELECTED_ARTICLES = "selected articles"
    ABSTRACTS = "abstracts"


@lru_cache(maxsize=1000)
def read_depth(text: str) -> Depth:
    """Full text, unless the list says less. "abstracts; fulltext" has both, and so is full text."""
    letters = re.sub("[^a-z]", "", text.lower())
    if "selected" in letters:
        return Depth.SELECTED_ARTICLES
    if "fulltext" not in letters and re.search("abstract|index|citation", letters):
        return Depth.ABSTRACTS
    return Depth.FULL_TEXT


class Range(NamedTuple):
    begin: str = ""
    end: str = ""
    embargo: str = ""
    depth: str = ""
    address: str = ""
    first_volume: str = ""
    first_issue: str = ""
    last_volume: str = ""
    last_issue: str = ""
    # Which of the holding's source rows it comes from.
    row: int = 0

    @property
    def dates(self) -> str:
        return coverage.format_range(self.begin, self.end)

    @property
    def terms(self) -> tuple[str, Depth, str]:
        """Ranges with the same terms differ in nothing but their dates."""
        return self.embargo, read_depth(self.depth), self.address

    @property
    def extent(self) -> Span:
        """Its days, with an end left open where the date is missing or cannot be understood."""
        first, last = coverage.read_date(self.begin), coverage.read_date(self.end)
        return Span(first.first if first else date.min, last.last if last else date.max)

    def starting_as(self, other: "Range") -> "Range":
        return self._replace(begin=other.begin, first_volume=other.first_volume, first_issue=other.first_issue)

    def ending_as(self, other: "Range") -> "Range":
        return self._replace(end=other.end, last_volume=other.last_volume, last_issue=other.last_issue)


def ranges_of(rows: Sequence[Mapping[str, Any]]) -> list[Range]:
    return [Range._make([*(row[name] for name in COLUMNS), number]) for number, row in enumerate(rows)]


def in_force(
    ranges: list[Range], *, custom_coverage: str = "", package_coverage: str = "", custom_embargo: str = ""
) -> list[Range]:
    """A title's custom coverage replaces the source's dates, and a package's only trims them."""
    if custom_embargo:
        ranges = [each._replace(embargo=coverage.embargo_code(custom_embargo)) for each in ranges]
    if custom_coverage:
        return _trimmed(_joined(_stretched(ranges)), custom_coverage)
    return _trimmed(ranges, package_coverage) if package_coverage else ranges


def _trimmed(ranges: list[Range], limits: str) -> list[Range]:
    """The parts within the limits. Volume and issue go where a date moves, since they no longer belong to it."""
    trimmed = []
    for limit in (Range(*dates) for dates in coverage.parse_ranges(limits)):
        earliest, latest = limit.extent
        for each in ranges:
            first, last = each.extent
            if first <= latest and last >= earliest:
                part = each.starting_as(limit) if first < earliest else each
                trimmed.append(part.ending_as(limit) if last > latest else part)
    return trimmed


def _stretched(ranges: list[Range]) -> list[Range]:
    """The ranges grown to cover all time, so that a day which the source lacks has the terms of the range before it."""
    ordered = sorted(ranges, key=lambda each: each.extent)
    stretched, reach = [ordered[0].starting_as(Range())], 0  # `reach` is the range that ends last so far
    for each in ordered[1:]:
        if each.extent.first - stretched[reach].extent.last > _DAY:
            day_before = (each.extent.first - _DAY).isoformat().removesuffix("-12-31")
            stretched[reach] = stretched[reach].ending_as(Range(end=day_before))
        if each.extent.last >= stretched[reach].extent.last:
            reach = len(stretched)
        stretched.append(each)
    stretched[reach] = stretched[reach].ending_as(Range())
    return stretched


def _joined(ordered: list[Range]) -> list[Range]:
    """One range for those that touch and have the same terms."""
    by_terms: dict[object, list[Range]] = defaultdict(list)
    for each in ordered:
        alike = by_terms[each.terms]
        if not alike or each.extent.first - alike[-1].extent.last > _DAY:
            alike.append(each)
        elif each.extent.last > alike[-1].extent.last:
            alike[-1] = alike[-1].ending_as(each)
    return sorted((each for alike in by_terms.values() for each in alike), key=lambda each: each.extent)


def summarise(ranges: Sequence[Range]) -> tuple[str, str]:
    """The coverage and the embargo as text. Where the ranges' terms differ, each has its own place in both."""
    embargoes = [coverage.format_embargo(each.embargo) for each in ranges]
    if len({each.terms for each in ranges}) > 1:
        dates = [describe_dates(each.begin, each.end, each.depth) or NO_DATES for each in ranges]
    else:
        dates = list(dict.fromkeys(filter(None, (describe_dates(*each[:2], each.depth) for each in ranges))))
    if len(set(embargoes)) > 1:
        return RECORD_SEPARATOR.join(dates), RECORD_SEPARATOR.join(embargo or "None" for embargo in embargoes)
    return RECORD_SEPARATOR.join(dates), "".join(embargoes[:1])


def describe_dates(begin: str, end: str, depth: str) -> str:
    """Such as "1980 - 1999 (abstracts)". Full text goes without saying."""
    dates = coverage.format_range(begin, end)
    return dates if (kind := read_depth(depth)) is Depth.FULL_TEXT else f"{dates or NO_DATES} ({kind})"
