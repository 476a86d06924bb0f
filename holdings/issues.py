"""Lists date a range by its first and last issue, so the days between two issues that follow each other are no gap."""

import re
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from holdings.coverage import Span, merge
from holdings.ranges import Range

_NUMBER = re.compile(r"[0-9]{1,6}")


class Readable(NamedTuple):
    """The days of a range that its embargo leaves open."""

    span: Span
    range: Range


def continuous(parts: Iterable[Readable]) -> list[Span]:
    """The days of all the parts, with those between consecutive issues."""
    spans: list[Span] = []
    latest: list[Readable] = []  # the parts that reach furthest so far
    for part in sorted(parts):
        spans.append(part.span)
        if latest and part.span.first > latest[0].span.last and any(_continues(each, part) for each in latest):
            spans.append(Span(latest[0].span.last, part.span.first))
        if not latest or part.span.last > latest[0].span.last:
            latest = [part]
        elif part.span.last == latest[0].span.last:
            latest.append(part)
    return merge(spans)


def _continues(earlier: Readable, later: Readable) -> bool:
    last, first = earlier.span.last, later.span.first
    if last != earlier.range.extent.last or first != later.range.extent.first:  # An embargo made this gap.
        return False
    volume, issue = _numbers(earlier.range.last_volume), _numbers(earlier.range.last_issue)
    next_volume, next_issue = _numbers(later.range.first_volume), _numbers(later.range.first_issue)
    months = _months_between(last, first)
    if not (volume and issue and next_volume and next_issue):
        return (first - last).days <= 31 and last.day in (1, first.day)
    if min(next_volume) == max(volume) + 1 and min(next_issue) == 1:
        # No list says how many issues a volume has. If this was its last, the next is due in about this long.
        interval = 12 / max(*issue, 1)
        return months <= max(1, min(2 * interval, interval + 3))
    return min(next_volume) - max(volume) in (0, 1) and min(next_issue) == max(issue) + 1


def _numbers(text: str) -> list[int]:
    """A double issue such as "3-4" has two."""
    return [int(number) for number in _NUMBER.findall(text)]


def _months_between(earlier: date, later: date) -> int:
    return (later.year - earlier.year) * 12 + later.month - earlier.month
