"""Action profiles: what an import does to a record on the way in, and to the one it matches."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from catalog.edits.patterns import (
    ANY,
    MAX_TEXT,
    FieldPattern,
    Indicator,
    Name,
    Place,
    Spec,
    TagPattern,
    Text,
    address,
)
from catalog.marc.record import data_content, is_control, plain_text
from catalog.marc.stored import is_identifiers

MAX_RULES = 100
_FIXED_LENGTHS = {"006": 18, "007": 0, "008": 40}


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
        return re.sub("[ǂ‡]", "$", text.replace("$", "{dollar}")) if re.search("[ǂ‡][a-z0-9]", text) else text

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
    def content(self) -> str:
        if self.tag in _FIXED_LENGTHS:
            return re.sub(r"[#\\]", " ", self.text).ljust(_FIXED_LENGTHS[self.tag])
        if is_control(self.tag):
            return self.text
        text = self.text if self.text.startswith("$") else f"$a{self.text}"
        pairs = [(p[0], p[1:].strip().replace("{dollar}", "$")) for p in text.split("$")[1:]]
        return data_content(self.ind1 + self.ind2, pairs)


class Prefix(Place):
    """Text to put before a subfield, such as a proxy's address before 856 $u."""

    text: str = Field(max_length=MAX_TEXT)

    @field_validator("text")
    @classmethod
    def _trimmed(cls, typed: str) -> str:
        """The space in `REF ` is meant, and one after an address is not."""
        text = plain_text(typed).lstrip()
        return text.rstrip() if "://" in text else text

    def __str__(self) -> str:
        return f"{super().__str__()} with {self.text}"

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.code == ANY:
            raise ValueError("Name the subfield to prefix, such as u.")
        if not self.text:
            raise ValueError("Type the text to put before the subfield.")
        return self


class ActionSpec(Spec):
    name: Name
    description: Text = ""
    on_match: Literal["update", "skip", "delete"] = "update"
    on_no_match: Literal["create", "skip"] = "create"
    skip_older: bool = False
    # Write the $0 of its authority into each linked heading of an incoming bib.
    write_identifiers: bool = False
    # With none listed, an update replaces the whole record.
    only_fields: tuple[Place, ...] = Field(default=(), max_length=MAX_RULES)
    protections: tuple[FieldPattern, ...] = Field(default=(), max_length=MAX_RULES)
    # The edits on the way in, in the order in which they apply.
    removals: tuple[FieldPattern, ...] = Field(default=(), max_length=MAX_RULES)
    prefixes: tuple[Prefix, ...] = Field(default=(), max_length=MAX_RULES)
    additions: tuple[Addition, ...] = Field(default=(), max_length=MAX_RULES)

    @model_validator(mode="after")
    def _leaves_a_record(self) -> Self:
        if FieldPattern(tag=ANY) in self.removals:
            raise ValueError("Removing XXX with no subfield or value would empty every record.")
        return self

    @property
    def has_edits(self) -> bool:
        return bool(self.removals or self.prefixes or self.additions)

    @property
    def replaces_whole(self) -> bool:
        """Whether an update is just the incoming record, so the stored one need not be read."""
        return not self.only_fields and not self.protections
