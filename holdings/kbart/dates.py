"""Read dates, however they were typed or saved, as YYYY, YYYY-MM or YYYY-MM-DD."""

import datetime
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal

from holdings.kbart.problems import Outcome, Reading, kept, repaired
from holdings.kbart.values import is_placeholder, plain_characters, whole_number

DateOrder = Literal["day-first", "month-first"]

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
STILL_RUNNING = {"present", "to present", "current", "ongoing", "now", "to date"}
TIME = re.compile(
    r"(?:T|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[AP]M)?\s*(?:Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)?$",
    re.IGNORECASE,
)
# Needs no closer look: it is a real day, and too late to be a year that a spreadsheet showed as a date.
ORDINARY_DATE = re.compile(r"(?:19[1-9]|20[0-9])[0-9](?:-(?:0[1-9]|1[0-2])(?:-(?:0[1-9]|1[0-9]|2[0-8]))?)?")
YEAR_FIRST = re.compile(r"([0-9]{4})(?:[-/.]([0-9]{1,2})(?:[-/.]([0-9]{1,2}))?)?")
COMPACT = re.compile(r"([12][0-9]{3})([0-9]{2})([0-9]{2})?")
MONTH_YEAR = re.compile(r"([0-9]{1,2})[-/.]([0-9]{4})")
YEAR_LAST = re.compile(r"([0-9]{1,2})([-/.]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})")
SERIAL_NUMBER = re.compile(r"[1-5][0-9]{4}")
WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)
YEARS_AHEAD = 3  # lists announce forthcoming titles
LAST_YEAR = 2200  # but 9999 is how some say that there is no end


def read_date(typed: str, order: Callable[[], DateOrder | None], *, is_end: bool) -> Reading:
    """`order` is asked only about a date such as 03/04/2001, and may not know."""
    reading = _read(typed, order, is_end=is_end)
    if reading.outcome is Outcome.KEPT or not reading.value:
        return reading
    if LAST_YEAR < int(reading.value[:4]) < datetime.MAXYEAR:
        return kept(typed, "This year is far in the future. A spreadsheet may have saved a date as its day number.")
    if year := _year_shown_as_date(reading.value):
        return kept(reading.value, f"This may be the year {year}, which a spreadsheet has shown as a date.")
    return reading


def _year_shown_as_date(iso: str) -> int | None:
    """In a column of dates, the number 2005 shows as 27 June 1905. A month's first or last day is taken as real."""
    if len(iso) < len("YYYY-MM-DD"):
        return None
    date = datetime.date.fromisoformat(iso)
    number = (date - SPREADSHEET_EPOCH).days
    is_year = 1800 <= number <= _latest_year()
    return number if is_year and 1 not in (date.day, (date + datetime.timedelta(1)).day) else None


def _latest_year() -> int:
    return datetime.datetime.now(datetime.UTC).year + YEARS_AHEAD


def _read(typed: str, order: Callable[[], DateOrder | None], *, is_end: bool) -> Reading:
    if is_placeholder(typed) or (is_end and typed.lower() in STILL_RUNNING):
        return Reading("")
    text = whole_number(TIME.sub("", plain_characters(typed)))
    with suppress(ValueError, OverflowError):  # no such day
        if match := YEAR_FIRST.fullmatch(text) or COMPACT.fullmatch(text):
            return Reading(_iso(*(int(part or 0) for part in match.groups())))
        if match := MONTH_YEAR.fullmatch(text):
            return Reading(_iso(int(match[2]), int(match[1])))
        if match := YEAR_LAST.fullmatch(text):
            return _year_last(typed, match, order)
        if SERIAL_NUMBER.fullmatch(text):
            date = SPREADSHEET_EPOCH + datetime.timedelta(int(text))
            return repaired(date.isoformat(), "a spreadsheet saved the date as its day number")
        if reading := _with_month_name(text):
            return reading
    return kept(typed, "This is not one date. KBART dates are YYYY, YYYY-MM or YYYY-MM-DD.")


def evident_order(cells: Iterable[str]) -> DateOrder | None:
    """The order that dates such as 31/12/2001 prove, unless there are none or they disagree."""
    orders = {_own_order(match) for cell in cells if (match := YEAR_LAST.fullmatch(TIME.sub("", cell)))} - {None}
    return orders.pop() if len(orders) == 1 else None


def _own_order(match: re.Match[str]) -> DateOrder | None:
    first, second = int(match[1]), int(match[3])
    if first > 12 >= second:
        return "day-first"
    return "month-first" if second > 12 >= first else None


def _year_last(typed: str, match: re.Match[str], order: Callable[[], DateOrder | None]) -> Reading:
    day, month = int(match[1]), int(match[3])
    _iso(2000, min(day, month), max(day, month))  # raises if it is no date in either order
    is_ambiguous = day != month and not _own_order(match)
    chosen = order() if is_ambiguous else _own_order(match)
    if is_ambiguous and not chosen:
        return kept(
            typed,
            "The day and the month could be either way round. Load the file again and choose the order of its dates.",
        )
    if chosen == "month-first":
        day, month = month, day
    reading = _in_year(match[4], month, day)
    if is_ambiguous:
        return repaired(reading.value, f"this file's dates are {chosen}")
    return reading


def _with_month_name(text: str) -> Reading | None:
    """Read `Jan 2002`, `5-Jan-02`, `January 5th, 2002` or `2002 Jan 5`."""
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", WEEKDAY.sub("", text.lower()))
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"[0-9]+", text)
    if len(words) != 1 or len(words[0]) < 3 or len(numbers) not in (1, 2):
        return None
    months = [number for number, name in enumerate(MONTHS, 1) if name.startswith(words[0])]
    year = numbers.pop(0 if len(numbers[0]) == 4 else -1)
    if not months or len(year) not in (2, 4):
        return None
    if len(year) == 2 and not numbers and text[0].isdigit():
        return None  # 05-Jan is a day with no year
    return _in_year(year, months[0], int(numbers[0]) if numbers else 0)


def _in_year(year: str, month: int, day: int) -> Reading:
    if len(year) == 4:
        return Reading(_iso(int(year), month, day))
    latest = _latest_year()
    full_year = latest - (latest - int(year)) % 100
    return repaired(_iso(full_year, month, day), "the year has two digits, so check its century")


def _iso(year: int, month: int = 0, day: int = 0) -> str:
    """Zero stands for a part that was not given, as in 2002-00-00."""
    if year < 1000 or (day and not month):
        raise ValueError
    return datetime.date(year, month or 1, day or 1).isoformat()[: 10 if day else 7 if month else 4]
