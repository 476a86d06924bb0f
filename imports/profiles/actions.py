"""Action profiles: what an import does to a record on the way in, and to the one it matches."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from catalog.edits.patterns import (
    ANY,
    MAX_TEXT,
    FieldPattern,
    Name,
    Place,
    Spec,
    Text,
)
from catalog.marc.record import plain_text
from imports.profiles.additions import Addition

MAX_RULES = 100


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
    # Drop the library's edits and other suppliers' links, and let any delete remove the record.
    replace_whole: bool = False
    # Create an authority only if some bib has its heading.
    only_used_authorities: bool = False
    # With none listed, an update may change any field.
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
    def has_field_rules(self) -> bool:
        return bool(self.only_fields or self.protections)
