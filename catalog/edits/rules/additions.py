"""A field that a rule adds, as a cataloguer types it."""

import re
from typing import Self

from pydantic import field_validator, model_validator

from catalog.edits.patterns import ANY, Indicator, Spec, TagPattern, Text, address
from catalog.edits.validity import LENGTHS
from catalog.marc.record import data_content, is_control
from catalog.marc.stored import is_identifiers

# The length of an 007 depends on its kind of material.
FIXED_LENGTHS = LENGTHS | {"007": 0}
_DOLLAR_SIGN = r"(?:(?<=[\s(])|(?<=\bUS))\$"
_PRICE = re.compile(_DOLLAR_SIGN + r"([1-9](?:[.,]?\d)+|0\.\d+)(?!\w|-\d)")
_SMALL_PRICE = re.compile(_DOLLAR_SIGN + r"([1-9])(?!\w)")


def doubt_about(subfields: str) -> str:
    """Why typed subfields are ambiguous, or "" if they are not."""
    # Where every code has a space after it, `$5 XYZ` is plainly a subfield.
    is_spaced = re.match(r"\$\w\s", subfields)
    if not (found := _PRICE.search(subfields) or (None if is_spaced else _SMALL_PRICE.search(subfields))):
        return ""
    return (
        f"“{found[0]}” may be a price or subfield {found[1][0]}. Type {{dollar}}{found[1]} for the price. "
        "For the subfield, put no space before the $."
    )


class Addition(Spec):
    """A field to add, typed as `$aBought in 2026$5XYZ`. `{dollar}` is a dollar sign."""

    tag: TagPattern
    ind1: Indicator = " "
    ind2: Indicator = " "
    text: Text

    def __str__(self) -> str:
        return f"{address(self.tag, self.ind1, self.ind2, ANY)} {self.text}"

    @field_validator("ind1", "ind2")
    @classmethod
    def _blank_unless_given(cls, indicator: str) -> str:
        return " " if indicator == ANY else indicator

    @field_validator("text")
    @classmethod
    def _with_dollars(cls, text: str) -> str:
        """Text that is pasted from a cataloguing client has its delimiters, and its $ is a dollar sign."""
        if re.search("[ǂ‡][a-z0-9]", text):
            return re.sub(r"\s*[ǂ‡]", "$", text.replace("$", "{dollar}"))
        return text if text.startswith("$") else _PRICE.sub(r"{dollar}\1", text)

    @model_validator(mode="after")
    def _is_a_whole_field(self) -> Self:
        if "X" in self.tag:
            raise ValueError("A field to add needs a whole tag, such as 590.")
        if not self.text:
            raise ValueError("Type the text of the field to add.")
        if not is_control(self.tag) and re.search(r"\$(?![a-z0-9]\s*[^$\s])", self.text):
            raise ValueError("Each $ needs a lower-case code and some text. Type {dollar} for a dollar sign.")
        if is_identifiers((self.tag, self.content)):
            raise ValueError("999 ff holds the record's own identifiers and cannot be added.")
        return self

    @property
    def doubt(self) -> str:
        """Why the rule may not be saved. It is no validator, so that profiles and jobs that have it still open."""
        return "" if is_control(self.tag) else doubt_about(self.text)

    @property
    def content(self) -> str:
        if self.tag in FIXED_LENGTHS:
            return re.sub(r"[#\\]", " ", self.text).ljust(FIXED_LENGTHS[self.tag])
        if is_control(self.tag):
            return self.text.replace("{dollar}", "$")
        text = self.text if self.text.startswith("$") else f"$a{self.text}"
        pairs = [(p[0], p[1:].strip().replace("{dollar}", "$")) for p in text.split("$")[1:]]
        return data_content(self.ind1 + self.ind2, pairs)
