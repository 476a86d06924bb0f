"""Patterns that pick fields out of a record, such as `59X`, `856 4 0` or any field with our $5."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from catalog.marc import suppression
from catalog.marc.record import is_control, plain_text, values
from catalog.marc.stored import is_identifiers

ANY = "*"
MAX_NAME = 100
MAX_TEXT = 2_000

FieldTest = Callable[[str, str], bool]


class Spec(BaseModel):
    """A part of a profile: checked once when it is made, and never changed afterwards."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def _tag_pattern(typed: str) -> str:
    tag = typed.strip().upper().replace(ANY, "X")
    if tag == "X":
        return "XXX"
    if not re.fullmatch(r"[0-9A-Z]{3}", tag):
        raise ValueError("A tag has three characters, such as 590. X stands for any, as in 59X.")
    if tag in ("LDR", "000"):
        raise ValueError("The leader is not a field, and no rule can reach it.")
    return tag


def _indicator(typed: str) -> str:
    if typed in (" ", "#", "\\", "_"):
        return " "
    if not re.fullmatch(r"[0-9a-z*]?", typed):
        raise ValueError("An indicator is one digit, # for a blank, or * for any.")
    return typed or ANY


def _code(typed: str) -> str:
    code = typed.strip().removeprefix("$").lower()
    if not re.fullmatch(r"[0-9a-z*]?", code):
        raise ValueError("A subfield code is one letter or digit, or * for any.")
    return code or ANY


def _name(typed: str) -> str:
    if not 0 < len(typed) <= MAX_NAME:
        raise ValueError(f"Give a name of up to {MAX_NAME} characters.")
    return unicodedata.normalize("NFC", typed)


TagPattern = Annotated[str, AfterValidator(_tag_pattern)]
Indicator = Annotated[str, AfterValidator(_indicator)]
Code = Annotated[str, AfterValidator(_code)]
Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(lambda typed: plain_text(typed).strip())]
Name = Annotated[Text, AfterValidator(_name)]


def is_ours(field: tuple[str, str]) -> bool:
    """Whether it is one of the 999s that hold a record's identifiers and its suppression."""
    return is_identifiers(field) or field == suppression.MARK


def address(tag: str, ind1: str, ind2: str, code: str) -> str:
    """A place in a record as cataloguers write it: `856 4# $u`."""
    indicators = (ind1 + ind2).replace(" ", "#")
    parts = [tag, "" if indicators == ANY * 2 else indicators, "" if code == ANY else f"${code}"]
    return " ".join(part for part in parts if part)


class Place(Spec):
    """Fields by tag and indicators, and optionally one of their subfields."""

    tag: TagPattern
    ind1: Indicator = ANY
    ind2: Indicator = ANY
    code: Code = ANY

    def __str__(self) -> str:
        return address(self.tag, self.ind1, self.ind2, self.code)

    def covers(self, tag: str, content: str) -> bool:
        """Whether the tag and indicators fit. kbapp's own 999s are beyond every pattern's reach."""
        if not tag_fits(self.tag, tag) or is_ours((tag, content)):
            return False
        if is_control(tag):
            return self.ind1 == self.ind2 == self.code == ANY
        return self.ind1 in (ANY, content[:1]) and self.ind2 in (ANY, content[1:2])


class FieldPattern(Place):
    """Fields that have the subfield, and the value in it if one is given (`*` is any text)."""

    value: Text = ""

    def __str__(self) -> str:
        return super().__str__() + (f" = {self.value}" if self.value else "")

    def matches(self, tag: str, content: str) -> bool:
        if not self.covers(tag, content):
            return False
        if self.code != ANY:
            found = values(content, self.code)
        elif is_control(tag):
            found = [content]
        else:
            found = [piece[1:] for piece in content.split("\x1f")[1:]] or [""]
        return any(value_fits(self.value, value) for value in found)


def value_fits(pattern: str, value: str) -> bool:
    """Only * is special: URLs hold question marks, and titles hold brackets. An empty pattern fits anything."""
    return not pattern or fnmatchcase(_comparable(value), _comparable(pattern).replace("[", "[[]").replace("?", "[?]"))


def any_of(patterns: Iterable[FieldPattern]) -> FieldTest:
    """A test of a tag and its content against several patterns, quick for the tags they miss."""
    patterns = tuple(patterns)

    @lru_cache(maxsize=1024)
    def for_tag(tag: str) -> list[FieldPattern]:
        return [pattern for pattern in patterns if tag_fits(pattern.tag, tag)]

    def test(tag: str, content: str) -> bool:
        fitting = for_tag(tag)
        return bool(fitting) and any(pattern.matches(tag, content) for pattern in fitting)

    return test


@lru_cache(maxsize=8192)
def tag_fits(pattern: str, tag: str) -> bool:
    return all(wanted in ("X", got) for wanted, got in zip(pattern, tag.upper(), strict=False))


def _comparable(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold().strip().rstrip(" .,;:")
