"""Action profiles: what an import does to a record on the way in, and to the one it matches."""

from typing import Literal

from pydantic import Field

from catalog.edits.patterns import (
    FieldPattern,
    Name,
    Place,
    Spec,
    Text,
)
from catalog.edits.rules import Rules

MAX_RULES = 100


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
    # They change each record on the way in, before it is matched.
    rules: Rules = ()

    @property
    def has_edits(self) -> bool:
        return bool(self.rules)

    @property
    def has_field_rules(self) -> bool:
        return bool(self.only_fields or self.protections)
