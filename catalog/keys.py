"""Match keys: which values of a record are indexed, and under what string.

>>> LCCN.key(AUTHORITY, LCCN.normalise("n78-89035"))[-9:]
'n78089035'
"""

import hashlib
from base64 import b64encode
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from functools import cached_property

from catalog.mapping import subfield_finder
from catalog.marc.record import DELIMITER, Record, is_control, values
from catalog.normalisers import NORMALISERS, OCLC_AGENCY, exact, oclc

BIB = "bib"
AUTHORITY = "authority"
RECORD_TYPES = {BIB: "Bibliographic", AUTHORITY: "Authority"}

ANY = "*"
# Stands for a tag in the one key that two fields make: the control number and who gave it.
AGENCY_AND_NUMBER = "003+001"
QUALIFIERS: dict[str, Callable[[str, str], bool]] = {
    "begins": str.startswith,
    "ends": str.endswith,
    "contains": str.__contains__,
}
# A longer value is indexed by its hash, since an index entry must fit a third of a page.
_LONGEST_VALUE = 200


@dataclass(frozen=True)
class KeySpec:
    """Where values come from and how they are compared. No subfields means every lettered one."""

    tag: str
    subfields: str = ""
    ind1: str = ANY
    ind2: str = ANY
    qualifier: str = ""
    qualifier_text: str = ""
    normaliser: str = "exact"

    def __post_init__(self) -> None:
        if self.normaliser not in NORMALISERS:
            raise ValueError(f"There is no normaliser named {self.normaliser!r}.")
        if self.qualifier and self.qualifier not in QUALIFIERS:
            raise ValueError(f"There is no qualifier named {self.qualifier!r}.")

    def __reduce__(self) -> tuple[type, tuple[str, ...]]:
        """Pickle without the cached properties, which would slow attribute access after unpickling."""
        return KeySpec, astuple(self)

    def __str__(self) -> str:
        indicators = (self.ind1 + self.ind2).replace(" ", "#")
        parts = [self.tag, "" if indicators == ANY * 2 else indicators]
        parts += [f"${code}" for code in self.subfields]
        return " ".join(filter(None, parts))

    @cached_property
    def field_tag(self) -> str:
        """The tag of the fields that `field_values` takes."""
        return self.tag[-3:]

    @cached_property
    def sign(self) -> str:
        """Text that a field must hold to give any value."""
        return DELIMITER + self.subfields if len(self.subfields) == 1 else ""

    @cached_property
    def normalise(self) -> Callable[[str], str]:
        return NORMALISERS[self.normaliser].apply

    @cached_property
    def indexed_as(self) -> "KeySpec":
        """The spec whose index is searched for this one's values."""
        is_among_system_numbers = self.normaliser == "oclc" and self in _OCLC_NUMBERS
        return replace(self, normaliser="system_number") if is_among_system_numbers else self

    @cached_property
    def sources(self) -> tuple["KeySpec | OclcField", ...]:
        """Itself, and any other field that gives its values."""
        return self, *(each for each in _OCLC_FIELDS if each.spec == self.indexed_as)

    @cached_property
    def name(self) -> str:
        """Six characters that tell this spec's keys from all others."""
        definition = repr(astuple(self.indexed_as)).encode()
        return b64encode(hashlib.sha256(definition).digest()).decode()[:6]

    @cached_property
    def _is_whole(self) -> bool:
        return is_control(self.tag) and not self.qualifier

    @cached_property
    def _normalises_agency(self) -> bool:
        """Whether 003+001 is compared as the 035 that it would make."""
        return self.tag == AGENCY_AND_NUMBER and self.normaliser in ("oclc", "system_number")

    @cached_property
    def _texts(self) -> Callable[[str], list[str]]:
        """A function from a field's content to the texts to normalise: a regular expression's, where one will do."""
        if self.qualifier:
            return self._qualified_texts
        if self.subfields and self.ind1 == self.ind2 == ANY and not NORMALISERS[self.normaliser].whole_field:
            return subfield_finder(self.subfields)
        return self._subfield_texts

    def key(self, record_type: str, value: str) -> str:
        """The string under which a normalised value is indexed."""
        if record_type not in RECORD_TYPES:
            raise ValueError(f"There is no record type named {record_type!r}.")
        if len(value) > _LONGEST_VALUE:
            value = hashlib.sha256(value.encode()).hexdigest()
        return f"{record_type[0]}{self.name}{value}"

    def values(self, record: Record) -> list[str]:
        """The record's distinct normalised values, in its order."""
        found: list[str] = []
        for source in self.sources:
            wanted = source.field_tag
            for tag, content in record.fields:
                if tag == wanted:
                    found += source.field_values(content, record)
        return found if len(found) < 2 else list(dict.fromkeys(found))

    def field_values(self, content: str, record: Record) -> list[str]:
        texts = [content] if self._is_whole else self._texts(content)
        if self._normalises_agency:
            agency = (record.first("003") or "").strip()
            texts = [f"({agency}){text}" for text in texts if agency and text.strip()]
            return [*filter(None, map(self.normalise, texts))]
        if len(texts) == 1:  # Nearly always, and much the quicker way.
            found = [value] if (value := self.normalise(texts[0])) else []
        else:
            found = [*filter(None, map(self.normalise, texts))]
        if found and self.tag == AGENCY_AND_NUMBER:
            agency = (record.first("003") or "").strip()
            return [f"({agency}){found[0]}"] if agency else []
        return found

    def _qualified_texts(self, content: str) -> list[str]:
        texts = [content] if is_control(self.tag) else self._subfield_texts(content)
        return [text for text in texts if QUALIFIERS[self.qualifier](self._shown(text), self._qualifier_text)]

    def _subfield_texts(self, content: str) -> list[str]:
        if self.ind1 not in (ANY, content[:1]) or self.ind2 not in (ANY, content[1:2]):
            return []
        pieces = [
            piece
            for piece in content.split(DELIMITER)[1:]
            if piece and (piece[0] in self.subfields if self.subfields else piece[0].isalpha())
        ]
        if NORMALISERS[self.normaliser].whole_field:
            return ["".join(DELIMITER + piece for piece in pieces)]
        texts = [piece[1:] for piece in pieces]
        return texts if self.subfields else [" ".join(texts)]

    @cached_property
    def _qualifier_text(self) -> str:
        return exact(self.qualifier_text)

    @staticmethod
    def _shown(text: str) -> str:
        """A value as a cataloguer reads it, which is what a qualifier is tested on."""
        first, *others = text.split(DELIMITER)
        return exact(" ".join([first, *(piece[1:] for piece in others)]))


@dataclass(frozen=True)
class OclcField:
    """A field other than 035 that holds OCLC numbers. They are filed with those of `spec`, so that each has one key."""

    field_tag: str
    spec: KeySpec
    sign: str = ""

    def key(self, record_type: str, value: str) -> str:
        return self.spec.key(record_type, value)

    def field_values(self, content: str, record: Record) -> list[str]:
        if self.field_tag != "001":
            numbers = [oclc(text) or oclc(OCLC_AGENCY + text) for text in values(content, "a")]
            return [*filter(None, numbers)]
        agency = record.first("003")
        if agency and agency.strip().lower() == "ocolc":
            number = oclc(OCLC_AGENCY + content) or oclc(content)
        else:  # The test of the first character spares most records a regular expression.
            number = oclc(content) if content[:1] in "oO( " else ""
        return [number] if number else []


CONTROL_NUMBER = KeySpec("001")
AGENCY_NUMBER = KeySpec(AGENCY_AND_NUMBER)
LCCN = KeySpec("010", "a", normaliser="lccn")
CANCELLED_LCCN = KeySpec("010", "z", normaliser="lccn")
SYSTEM_NUMBER = KeySpec("035", "a", normaliser="system_number")
OCLC_NUMBER = KeySpec("035", "a", normaliser="oclc")
FORMER_NUMBER = KeySpec("035", "z", normaliser="system_number")
STANDARD_NUMBER = KeySpec("024", "a", normaliser="alphanumerics")
ISBN = KeySpec("020", "a", normaliser="isbn")
ISSN = KeySpec("022", "a", normaliser="issn")

_OCLC_NUMBERS = (OCLC_NUMBER, KeySpec("035", "z", normaliser="oclc"))
_OCLC_FIELDS = (OclcField("001", SYSTEM_NUMBER), OclcField("019", FORMER_NUMBER))
_SHARED = (
    CONTROL_NUMBER,
    AGENCY_NUMBER,
    LCCN,
    CANCELLED_LCCN,
    STANDARD_NUMBER,
    SYSTEM_NUMBER,
    FORMER_NUMBER,
)
# Always indexed. They serve the stock match profiles and the search by identifier.
STOCK_SPECS = {
    AUTHORITY: _SHARED,
    BIB: (
        *_SHARED,
        ISBN,
        KeySpec("020", "z", normaliser="isbn"),
        ISSN,
        KeySpec("022", "lmyz", normaliser="issn"),
        KeySpec("028", "a", normaliser="alphanumerics"),
    ),
}

# 003+001 is filed as the 001 followed by this and the agency, so that one row of the index answers for both.
_AGENCY_MARK = "\x01"
# SQL for the rows of the index that answer for `wanted`, a key as `filed_as` gives it.
ANSWERS_WANTED = "key >= wanted AND key < wanted || chr(2)"
_AGENCY_PREFIXES = {AGENCY_NUMBER.key(each, ""): CONTROL_NUMBER.key(each, "") for each in RECORD_TYPES}
PREFIX_SIZE = len(LCCN.key(BIB, ""))


def filed_as(key: str) -> str:
    if prefix := _AGENCY_PREFIXES.get(key[:PREFIX_SIZE]):
        agency, _, number = key[PREFIX_SIZE:].partition(")")
        return f"{prefix}{number}{_AGENCY_MARK}{agency}"
    return key


def filed_keys(keys: list[str]) -> list[str]:
    """The rows of the index for a record with these keys."""
    filed = [*map(filed_as, keys)]
    # In all but a disordered record, these are the 001 and the 003+001.
    return filed[1:] if len(filed) > 1 and filed[1].startswith(filed[0] + _AGENCY_MARK) else filed
