"""The columns of an export that hold librarians' data, and how their text reads back."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError

from holdings import coverage
from holdings.columns import VALUE_SEPARATOR
from holdings.forms.fields import CoverageField, TagsField
from holdings.models import CustomLabel

TITLE_NOTES, PACKAGE_NOTES = "Title Note", "Package Note"
TITLE_CLUES = ("Title Id", "Title Name")
IDENTIFIERS = ("ISSN Print", "ISSN Online", "ISBN Print", "ISBN Online")
PACKAGE_CLUES = ("Package Id", "Package Name")

_RANGE = re.compile(r"(\d{4})[-\u2013](\d{4}|present)|(\S+) [-\u2013](?: (\S+))?", re.IGNORECASE)
_PERIOD = re.compile(r"(\d{1,4}) ?(day|week|month|year)s?", re.IGNORECASE)


@dataclass(frozen=True)
class Column:
    heading: str
    # Of LocalData or Package.
    field: str
    # Raises ValidationError.
    read: Callable[[str], Any]
    show: Callable[[Any], str] = str


def _flag(heading: str, field: str, true: str, false: str) -> Column:
    def read(text: str) -> bool:
        # Visibility may be followed by its reason, in brackets.
        word = text.partition(" (")[0].casefold()
        if word not in (true.casefold(), false.casefold()):
            raise ValidationError(f"Write “{true}” or “{false}”.")
        return word == true.casefold()

    return Column(heading, field, read, lambda value: true if value else false)


def _text(heading: str, field: str, most: int) -> Column:
    def read(text: str) -> str:
        if len(text) > most:
            raise ValidationError(f"The limit is {most} characters.")
        return " ".join(text.splitlines())

    return Column(heading, field, read)


def _tags(heading: str) -> Column:
    # FOLIO separates tags with pipes.
    return Column(heading, "tags", lambda text: TagsField().clean(text.replace("|", ",")), VALUE_SEPARATOR.join)


def _read_ranges(text: str) -> str:
    pairs = []
    for part in text.split("|"):
        if not (match := _RANGE.fullmatch(part.strip())):
            raise ValidationError("Write each range as 1997/03/15 - 2003, or 2010 - Present, with | between ranges.")
        pairs.append((match[1] or match[3], match[2] or match[4] or ""))
    return str(CoverageField().clean(pairs))


def _read_one_range(text: str) -> str:
    if "|" in text:
        raise ValidationError("A package has at most one range.")
    return _read_ranges(text)


def _read_embargo(text: str) -> str:
    if not (match := _PERIOD.fullmatch(text)):
        raise ValidationError(f"Write a period such as 6 Months, or {coverage.LIFTED} to lift the source's embargo.")
    return f"{int(match[1])} {match[2].title()}s" if int(match[1]) else ""


def _show_embargo(period: str) -> str:
    return coverage.explain_embargo(period) or coverage.LIFTED


OF_TITLES = (
    _flag("Title Holdings Status", "selected", "Selected", "Not selected"),
    _flag("Title Show To Patrons", "hidden", "No", "Yes"),
    Column("Custom Coverage", "custom_coverage", _read_ranges),
    _text("Coverage Statement", "coverage_statement", 250),
    Column("Custom Embargo", "custom_embargo", _read_embargo, _show_embargo),
    *(_text(f"Custom Value {n}", f"custom_value_{n}", 500) for n in CustomLabel.NUMBERS),
    _tags("Title Tags"),
)
OF_PACKAGES = (
    _flag("Package Holdings Status", "selected", "Selected", "Not selected"),
    _flag("Package Show To Patrons", "hidden", "No", "Yes"),
    Column("Package Custom Coverage", "custom_coverage", _read_one_range),
    _tags("Package Tags"),
)
