"""A match profile compiled into the keys that each incoming record looks up.

A key is a string: one of the catalogue's match keys, a UUID of ours, or a digest of content.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from catalog.keys import AGENCY_NUMBER, LCCN, PREFIX_SIZE, STOCK_SPECS, SYSTEM_NUMBER, KeySpec
from catalog.marc.record import DELIMITER, Record
from catalog.normalisers import OCLC_AGENCY, oclc, uuid_in
from catalog.store.preparation import Prepared
from imports.profiles.matches import BARE_NUMBER
from imports.profiles.specs import Comparison, Criterion

DIGEST = "="
SOURCE_UUID = "$"
ENTITY_UUID = "@"
UUID_MARKS = SOURCE_UUID + ENTITY_UUID
_SLOT = _TAG = itemgetter(0)
_KEY = itemgetter(1)
_AGENCY_AND_NUMBER = re.compile(r"\x1fa *(?!\(OCoLC\))(\([^)\x1f]+\)) *([^ \x1f][^\x1f]*)").findall

# For each comparison of a criterion, the keys of which a stored record must have one.
Keys = list[list[str]]


def digest_key(digest: bytes) -> str:
    return DIGEST + digest.hex()


def uuid_keys(prepared: Prepared) -> list[str]:
    """The keys that a record created from this one keeps for good."""
    brought = ((SOURCE_UUID, prepared.source_uuid), (ENTITY_UUID, prepared.uuid))
    return [mark + uuid for mark, uuid in brought if uuid]


def _if_oclc(number: str) -> str:
    """Takes a normalised system number, which can mostly be told without a regular expression."""
    rest = number.removeprefix(OCLC_AGENCY)
    return number if rest != number and ((rest.isdigit() and rest[0] != "0") or oclc(number)) else ""


def _if_number(text: str) -> str:
    """Some systems fill 035 $a with a mark such as `*`."""
    return text if text[0] == "(" or any(map(str.isdigit, text)) else ""


class _Side:
    """The incoming side of one comparison."""

    def __init__(self, comparison: Comparison, record_type: str) -> None:
        self.record_type = record_type
        self.incoming = comparison.incoming_key
        self.existing: KeySpec | None = comparison.existing_key
        self.tags = frozenset(source.field_tag for source in self.incoming.sources)
        self.is_bare = comparison.incoming.tag == BARE_NUMBER
        self.is_from_uuid = bool(comparison.incoming.uuid_column and comparison.existing.uuid_column)
        # What one record has in 035 $a, another may have as 003 and 001.
        self.finds_control_numbers = self.incoming == self.existing == SYSTEM_NUMBER
        self.prefix = comparison.existing_key.key(record_type, "")
        # If a prepared record's stored keys already hold these values: their prefix, and how to convert them.
        self.own_prefix = ""
        self.convert: Callable[[str], str] | None = None
        as_written = replace(self.incoming, normaliser="exact")
        if self.incoming.indexed_as in STOCK_SPECS[record_type]:
            self.own_prefix = self.incoming.key(record_type, "")
            # OCLC numbers are indexed among the other system numbers, and must be picked out.
            self.convert = _if_oclc if self.incoming.indexed_as != self.incoming else None
        elif as_written in STOCK_SPECS[record_type] and self.incoming.normaliser == SYSTEM_NUMBER.normaliser:
            self.own_prefix, self.convert = as_written.key(record_type, ""), self.incoming.normalise
        if self.finds_control_numbers:
            self.convert = _if_number
        if column := comparison.existing.uuid_column:
            self.incoming, self.existing, self.convert = as_written, None, None
            self.prefix, self.own_prefix = SOURCE_UUID if column == "source_uuid" else ENTITY_UUID, ""

    def keys(self, record: Record) -> list[str]:
        if self.is_bare and _has_agency(record):
            return []
        values = self.incoming.values(record)
        if not self.existing:
            return [self.prefix + uuid for value in values if (uuid := uuid_in(value))]
        if self.finds_control_numbers:
            keys = [self.existing.key(self.record_type, value) for value in values if _if_number(value)]
            return keys + self.control_number_keys(record)
        return [self.existing.key(self.record_type, value) for value in values]

    def control_number_keys(self, record: Record) -> list[str]:
        """Each 035 $a as a 003+001. A stored OCLC 001 has the key of an 035 already."""
        numbers = _AGENCY_AND_NUMBER(DELIMITER.join([content for tag, content in record.fields if tag == "035"]))
        return [AGENCY_NUMBER.key(self.record_type, agency + number.rstrip()) for agency, number in numbers]


def _has_agency(record: Record) -> bool:
    return bool((record.first("003") or "").strip())


class Rule:
    """One criterion, for one type of record."""

    def __init__(self, criterion: Criterion, record_type: str) -> None:
        self.label = criterion.label
        self.takes_deletes = criterion.deletes
        # Whether its numbers may have been reused, so that a match must be checked against the record.
        self.is_doubted = criterion.check_title
        self.is_ours = any(each.existing.uuid_column for each in criterion.comparisons)
        self.is_lccn = any(each.existing.tag == LCCN.tag for each in criterion.comparisons)
        self.is_former = not criterion.deletes and not self.is_lccn
        self.sides = [_Side(comparison, record_type) for comparison in criterion.comparisons]
        self.is_control_number = all(side.incoming.field_tag == "001" for side in self.sides)
        self.is_number = all(side.incoming.field_tag in ("001", "035") for side in self.sides)

    def lacks_agency(self, value: str) -> bool:
        """Whether nothing says who gave the number that matched, so that anyone may have used it."""
        side, *others = self.sides
        if others or value.startswith("(") or oclc(value):
            return False
        return side.is_bare or side.incoming.normaliser == SYSTEM_NUMBER.normaliser

    def describe(self, keys: list[str]) -> str:
        """The criterion with the values that matched, one key for each comparison."""
        if len(keys) == 1:
            return f"{self.label}: {keys[0][len(self.sides[0].prefix) :]}"
        values = [key.removeprefix(side.prefix) for side, key in zip(self.sides, keys, strict=True)]
        return f"{self.label}: {' and '.join(values)}"


class Criteria:
    """A profile's rules for one type of record.

    A record's keys travel as one flat list, which is much the cheapest to pass around and to look up.
    Beside it go their slots: the numbers of their comparisons, counting through all the rules.
    """

    def __init__(self, criteria: list[Criterion], record_type: str) -> None:
        self.rules = [Rule(criterion, record_type) for criterion in criteria]
        self._rule_of = [rule for rule in self.rules for _ in rule.sides]
        self._side_of = [number for rule in self.rules for number in range(len(rule.sides))]
        self._sides = list(enumerate(side for rule in self.rules for side in rule.sides))
        self._unprepared = [(slot, side) for slot, side in self._sides if not side.own_prefix]
        self._unprepared_without_uuids = [(slot, side) for slot, side in self._unprepared if not side.is_from_uuid]
        self._by_prefix: dict[str, list[tuple[int, _Side]]] = {}
        self._by_prefix_with_agency: dict[str, list[tuple[int, _Side]]] = {}
        for slot, side in self._sides:
            self._by_prefix.setdefault(side.own_prefix, []).append((slot, side))
            if not side.is_bare:
                self._by_prefix_with_agency.setdefault(side.own_prefix, []).append((slot, side))
        self.indexes = [side.existing for _, side in self._sides if side.existing]
        self.has_ands = len(self._sides) > len(self.rules)

    def keys(self, record: Record, prepared: Prepared | None) -> tuple[list[str], bytes]:
        """The keys and their slots, in order. For an unprepared record, those of the first rule that gives any."""
        found = self._from_own_keys(record, prepared.keys) if prepared else []
        if not prepared:
            sides = self._sides
        else:
            sides = self._unprepared if prepared.uuid or prepared.source_uuid else self._unprepared_without_uuids
        tags = {*map(_TAG, record.fields)} if sides else set()
        for slot, side in sides:
            if found and not prepared and not self._side_of[slot]:
                break
            if not side.tags.isdisjoint(tags):
                found += [(slot, key) for key in side.keys(record)]
        found.sort(key=_SLOT)
        return [*map(_KEY, found)], bytes(map(_SLOT, found))

    def _from_own_keys(self, record: Record, own_keys: list[str]) -> list[tuple[int, str]]:
        found = []
        others: dict[int, _Side] = {}
        by_prefix = self._by_prefix_with_agency if _has_agency(record) else self._by_prefix
        for own in own_keys:
            for slot, side in by_prefix.get(own[:PREFIX_SIZE], ()):
                value = own[PREFIX_SIZE:]
                if side.convert and not (value := side.convert(value)):
                    continue
                found.append((slot, side.prefix + value))
                if side.finds_control_numbers and value[0] == "(" and not value.startswith(OCLC_AGENCY):
                    others[slot] = side
        for slot, side in others.items():
            found += [(slot, key) for key in side.control_number_keys(record)]
        return found

    def can_match(self, keys: Sequence[str], slots: bytes) -> bool:
        """Whether the record has the values for any rule."""
        return any(self.by_rule(keys, slots)) if self.has_ands else bool(slots)

    def by_rule(self, keys: Sequence[str], slots: bytes) -> Iterator[tuple[Rule, Keys]]:
        """The rules for which the record has a value in every comparison, with their keys."""
        position, count = 0, len(slots)
        while position < count:
            rule = self._rule_of[slots[position]]
            sides: Keys = [[] for _ in rule.sides] if self.has_ands else [[]]
            while position < count and self._rule_of[slots[position]] is rule:
                sides[self._side_of[slots[position]]].append(keys[position])
                position += 1
            if all(sides):
                yield rule, sides
