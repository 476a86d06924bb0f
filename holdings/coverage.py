"""Coverage ranges and embargoes: the text that pages and exports show, and the days they mean."""

import calendar
import re
from collections.abc import Iterable
from datetime import MAXYEAR, date, timedelta
from functools import lru_cache
from typing import NamedTuple

from holdings.columns import RECORD_SEPARATOR

PRESENT = "Present"
EMBARGO_UNITS = ("Days", "Weeks", "Months", "Years")
# The custom embargo that lifts the source's, as exports write it.
LIFTED = "0 Days"

_DAY = timedelta(days=1)
_DATE = re.compile(r"(\d{4})(?:[-/](\d\d)(?:[-/](\d\d))?)?", re.ASCII)
_KBART_WALL = re.compile(r"([PR])(\d{1,5})([DMY])", re.ASCII)
_PERIOD = re.compile(rf"(\d{{1,5}}) ({'|'.join(EMBARGO_UNITS)})", re.ASCII)
_ONE_UNIT = re.compile(r"\b(1 (?:Day|Week|Month|Year))s\b")
_UNIT_NAMES = {"D": "Days", "M": "Months", "Y": "Years"}


class Span(NamedTuple):
    """A run of days, both ends included."""

    first: date
    last: date


def format_range(begin: str, end: str) -> str:
    """("2001-01-01", "") gives "2001/01/01 - Present". A range without a start gives nothing."""
    return begin and f"{_slashed(begin)} - {_slashed(end) or PRESENT}"


def format_ranges(ranges: Iterable[tuple[str, str]]) -> str:
    return RECORD_SEPARATOR.join(dict.fromkeys(format_range(begin, end) for begin, end in ranges if begin))


@lru_cache(maxsize=20_000)
def _slashed(day: str) -> str:
    return day.replace("-", "/") if _DATE.fullmatch(day) else day


def parse_ranges(text: str) -> list[tuple[str, str]]:
    """The inverse of format_ranges, with "" for an open end."""
    pairs = [part.partition(" - ") for part in text.split(RECORD_SEPARATOR) if part]
    return [(begin.replace("/", "-"), "" if end == PRESENT else end.replace("/", "-")) for begin, _, end in pairs]


@lru_cache(maxsize=20_000)
def read_date(text: str) -> Span | None:
    """The days of a year, a month or a day, or None if the text is none of these."""
    if not (match := _DATE.fullmatch(text)):
        return None
    year, month, day = match.groups()
    try:
        first = date(int(year), int(month or 1), int(day or 1))
    except ValueError:
        return None
    last_month = int(month or 12)
    last_day = int(day or calendar.monthrange(first.year, last_month)[1])
    return Span(first, date(first.year, last_month, last_day))


def read_range(begin: str, end: str, today: date) -> Span | None:
    """The days of a range up to today, or None if its dates cannot be understood."""
    first, last = read_date(begin), read_date(end or str(MAXYEAR))
    if not first or not last or first.first > last.last:
        return None
    return Span(first.first, min(last.last, today))


@lru_cache(maxsize=1000)
def format_embargo(embargo_info: str) -> str:
    """KBART's "P6M" gives "6 Months". Other kinds have no such form and stay as they are."""
    match = _KBART_WALL.fullmatch(embargo_info)
    if not match or match[1] != "P":
        return embargo_info
    return f"{int(match[2])} {_UNIT_NAMES[match[3]]}" if int(match[2]) else ""


def explain_embargo(embargo: str) -> str:
    """For people: with any KBART code that is left, such as "R2Y", in words, and "1 Year" for "1 Years"."""

    def in_words(wall: re.Match[str]) -> str:
        return f"{'on all but the latest ' if wall[1] == 'R' else ''}{int(wall[2])} {_UNIT_NAMES[wall[3]]}"

    return _ONE_UNIT.sub(r"\1", _KBART_WALL.sub(in_words, embargo).replace(";", "; "))


def embargo_code(period: str) -> str:
    """The KBART code for a period such as "2 Weeks", or "" if it is not one or has no length."""
    if not (match := _PERIOD.fullmatch(period)) or not int(match[1]):
        return ""
    return f"P{int(match[1]) * 7}D" if match[2] == "Weeks" else f"P{match[1]}{match[2][0]}"


@lru_cache(maxsize=1000)
def open_window(embargo_info: str, today: date) -> Span:
    """The days that the moving walls of a KBART embargo leave open today."""
    first, last = date.min, today
    for kind, length, unit in _KBART_WALL.findall(embargo_info):
        if not int(length):
            continue
        if kind == "R":
            first = _wall(int(length), unit, today)
        else:
            # A wall in days leaves its own day open: on 14 December, P30D reaches 15 November.
            last = min(last, _wall(int(length), unit, today) - _DAY * (unit != "D"))
    return Span(first, last)


def _wall(length: int, unit: str, today: date) -> date:
    """The first day of the last `length` days, calendar months or calendar years."""
    if unit == "D":
        return today - (length - 1) * _DAY
    months = today.year * 12 + today.month - length if unit == "M" else (today.year - length + 1) * 12
    year, month = divmod(max(months, 24), 12)
    return date(year, month + 1, 1)


def merge(spans: Iterable[Span]) -> list[Span]:
    """The same days as ordered spans that neither touch nor overlap."""
    merged: list[Span] = []
    for span in sorted(spans):
        if span.first > span.last:
            continue
        if merged and span.first - merged[-1].last <= _DAY:
            merged[-1] = Span(merged[-1].first, max(merged[-1].last, span.last))
        else:
            merged.append(span)
    return merged


def intersect(spans: list[Span], others: list[Span]) -> list[Span]:
    return merge(Span(max(a.first, b.first), min(a.last, b.last)) for a in spans for b in others)


def subtract(spans: list[Span], others: list[Span]) -> list[Span]:
    """The days of `spans` that are in none of `others`."""
    for other in others:
        before = [Span(s.first, min(s.last, other.first - _DAY)) for s in spans if s.first < other.first]
        after = [Span(max(s.first, other.last + _DAY), s.last) for s in spans if s.last > other.last]
        spans = before + after
    return merge(spans)


def describe_spans(spans: Iterable[Span], today: date) -> str:
    """Spans as coverage text, in whole years where they start or end with one."""
    return format_ranges(
        (
            s.first.isoformat().removesuffix("-01-01"),
            "" if s.last >= today else s.last.isoformat().removesuffix("-12-31"),
        )
        for s in spans
    )
