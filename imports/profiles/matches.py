"""Match profiles: how an incoming record finds the stored one that it stands for."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from catalog.edits.patterns import ANY, Code, Indicator, Name, Spec, Text, address
from catalog.keys import AGENCY_AND_NUMBER, KeySpec
from catalog.marc.record import is_control
from catalog.marc.stored import IDENTIFIERS_TAG
from catalog.normalisers import NORMALISERS

MAX_CRITERIA = 20
MAX_COMPARISONS = 5

# Stands for a tag: the 001 of a record that has no 003.
BARE_NUMBER = "001-003"
# How a field's numbers are written, unless the profile says otherwise.
_USUAL_NORMALISERS = {"010": "lccn", "020": "isbn", "022": "issn", "035": "system_number"}

RecordType = Literal["any", "bib", "authority"]
QUALIFIER_LABELS = {"begins": "begins with", "ends": "ends with", "contains": "contains"}


def _tag(typed: str) -> str:
    tag = typed.replace(" ", "").upper()
    if tag in (AGENCY_AND_NUMBER, "001+003"):
        return AGENCY_AND_NUMBER
    if tag != BARE_NUMBER and (not re.fullmatch(r"[0-9A-WYZ]{3}", tag) or tag == "LDR"):
        raise ValueError(f"Give one whole tag, such as 035, or {AGENCY_AND_NUMBER} for that pair.")
    return tag


class Source(Spec):
    """Where one side of a comparison finds its values. With no subfield, it is the whole field."""

    tag: Annotated[str, AfterValidator(_tag)]
    ind1: Indicator = ANY
    ind2: Indicator = ANY
    code: Code = ANY
    qualifier: Literal["", "begins", "ends", "contains"] = ""
    text: Text = ""

    def __str__(self) -> str:
        place = "001 with no 003" if self.tag == BARE_NUMBER else address(self.tag, self.ind1, self.ind2, self.code)
        return f"{place} that {QUALIFIER_LABELS[self.qualifier]} {self.text}" if self.text else place

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if is_control(self.tag) and {self.ind1, self.ind2, self.code} != {ANY}:
            raise ValueError(f"{self.tag} has no indicators or subfields. Leave them empty.")
        if bool(self.qualifier) != bool(self.text):
            raise ValueError("A qualifier needs both its test and its text.")
        if self.tag == IDENTIFIERS_TAG and self.code in "si" and ANY in (self.ind1, self.ind2):
            raise ValueError("Give both indicators: f and f for our own UUIDs, or # for another system's 999.")
        if self._is_ours and (self.code not in "si" or self.qualifier):
            raise ValueError("999 ff is matched by $s or $i, with no qualifier.")
        return self

    @property
    def _is_ours(self) -> bool:
        return (self.tag, self.ind1, self.ind2) == (IDENTIFIERS_TAG, "f", "f")

    @property
    def uuid_column(self) -> Literal["source_uuid", "uuid"] | None:
        """The record's column that holds this, if it is 999 ff $s or $i."""
        if not self._is_ours:
            return None
        return "source_uuid" if self.code == "s" else "uuid"

    @property
    def as_stored(self) -> "Source":
        """The same field of a stored record, whose 001 counts with or without a 003."""
        return self.model_copy(update={"tag": "001"}) if self.tag == BARE_NUMBER else self

    def key_spec(self, normaliser: str) -> KeySpec:
        codes = self.code.replace(ANY, "")
        return KeySpec(self.as_stored.tag, codes, self.ind1, self.ind2, self.qualifier, self.text, normaliser)


def usual_normaliser(*tags: str) -> str:
    """For a comparison of these tags."""
    return next(filter(None, map(_USUAL_NORMALISERS.get, tags)), "exact")


class Comparison(Spec):
    """It holds when any incoming value equals any existing one, once both are normalised."""

    incoming: Source
    existing: Source
    normaliser: str = "exact"

    def __str__(self) -> str:
        if self.incoming.as_stored == self.existing:
            return str(self.incoming)
        return f"{self.incoming} against stored {self.existing}"

    @field_validator("normaliser")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in NORMALISERS:
            raise ValueError(f"Choose one of these normalisers: {', '.join(NORMALISERS)}.")
        return name

    @model_validator(mode="after")
    def _has_a_stored_field(self) -> Self:
        if self.existing.tag == BARE_NUMBER:
            raise ValueError(f"{BARE_NUMBER} is for the incoming record. Give the stored side a tag, such as 001.")
        return self

    @property
    def incoming_key(self) -> KeySpec:
        return self.incoming.key_spec(self.normaliser)

    @property
    def existing_key(self) -> KeySpec:
        return self.existing.key_spec(self.normaliser)


class Criterion(Spec):
    """Comparisons that must all hold for one stored record."""

    comparisons: tuple[Comparison, ...] = Field(min_length=1, max_length=MAX_COMPARISONS)
    record_type: RecordType = "any"
    # Do not overlay another work or manifestation; see `imports.differences`.
    check_title: bool = True

    @classmethod
    def on(
        cls,
        incoming: Source,
        existing: Source | None = None,
        normaliser: str = "exact",
        record_type: RecordType = "any",
        *,
        check_title: bool = True,
    ) -> Self:
        """A criterion of one comparison, by default with the same field of the stored record."""
        comparison = Comparison(incoming=incoming, existing=existing or incoming.as_stored, normaliser=normaliser)
        return cls(comparisons=(comparison,), record_type=record_type, check_title=check_title)

    @property
    def label(self) -> str:
        return " and ".join(map(str, self.comparisons))

    @property
    def deletes(self) -> bool:
        """Whether it may match an incoming delete. A former number ties a delete to its live successor."""
        sides = [side for each in self.comparisons for side in (each.incoming, each.existing)]
        return not any(side.tag in ("010", "035") and side.code == "z" for side in sides)


class MatchSpec(Spec):
    """Criteria that are tried in order until one finds a record."""

    name: Name
    description: Text = ""
    record_type: RecordType = "any"
    criteria: tuple[Criterion, ...] = Field(default=(), max_length=MAX_CRITERIA)
    # Failing every criterion, a stored record with the very same content is the match.
    identical: bool = True

    @model_validator(mode="after")
    def _criteria_can_apply(self) -> Self:
        if self.record_type != "any" and self.criteria_for(self.record_type) != list(self.criteria):
            raise ValueError("A criterion is for a type of record that this profile does not take.")
        return self

    def takes(self, record_type: str) -> bool:
        return self.record_type in ("any", record_type)

    def criteria_for(self, record_type: str) -> list[Criterion]:
        return [each for each in self.criteria if each.record_type in ("any", record_type)]
