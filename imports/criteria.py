"""A match profile compiled into the keys that each incoming record looks up.

A key is a string: one of the catalogue's match keys, a UUID of ours, or a digest of content.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from catalog.keys import LCCN, PREFIX_SIZE, STOCK_SPECS, KeySpec
from catalog.marc.record import Record
from catalog.normalisers import uuid_in
from catalog.store.preparation import Prepared
from imports.profiles.specs import Comparison, Criterion

DIGEST = "="
SOURCE_UUID = "$"
ENTITY_UUID = "@"
UUID_MARKS = SOURCE_UUID + ENTITY_UUID
_SLOT, _KEY = itemgetter(0), itemgetter(1)

# For each comparison of a criterion, the keys of which a stored record must have one.
Keys = list[list[str]]


def digest_key(digest: bytes) -> str:
    return DIGEST + digest.hex()


def uuid_keys(prepared: Prepared) -> list[str]:
    """The keys that a record created from this one keeps for good."""
    brought = ((SOURCE_UUID, prepared.source_uuid), (ENTITY_UUID, prepared.uuid))
    return [mark + uuid for mark, uuid in brought if uuid]


class _Side:
    """The incoming side of one comparison."""

    def __init__(self, comparison: Comparison, record_type: str) -> None:
        self.record_type = record_type
        self.incoming = comparison.incoming_key
        self.existing: KeySpec | None = comparison.existing_key
        self.tag = self.incoming.field_tag
        self.is_from_uuid = bool(comparison.incoming.uuid_column and comparison.existing.uuid_column)
        self.prefix = comparison.existing_key.key(record_type, "")
        # How a prepared record's own keys begin, if they hold these values already.
        is_stock = self.incoming.indexed_as in STOCK_SPECS[record_type]
        self.own_prefix = self.incoming.key(record_type, "") if is_stock else ""
        if column := comparison.existing.uuid_column:
            self.incoming, self.existing = replace(self.incoming, normaliser="exact"), None
            self.prefix, self.own_prefix = SOURCE_UUID if column == "source_uuid" else ENTITY_UUID, ""
        # OCLC numbers are indexed among the other system numbers, and must be picked out.
        self.pick = self.incoming.normalise if self.incoming.indexed_as != self.incoming else None

    def keys(self, record: Record) -> list[str]:
        values = self.incoming.values(record)
        if self.existing:
            return [self.existing.key(self.record_type, value) for value in values]
        return [self.prefix + uuid for value in values if (uuid := uuid_in(value))]


class Rule:
    """One criterion, for one type of record."""

    def __init__(self, criterion: Criterion, record_type: str) -> None:
        self.label = criterion.label
        self.takes_deletes = criterion.deletes
        # Whether its numbers may have been reused, so that a match needs bearing out.
        self.is_doubted = criterion.check_title
        self.is_ours = any(each.existing.uuid_column for each in criterion.comparisons)
        self.is_lccn = any(each.existing.tag == LCCN.tag for each in criterion.comparisons)
        self.sides = [_Side(comparison, record_type) for comparison in criterion.comparisons]
        self.is_control_number = all(side.tag == "001" for side in self.sides)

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
        for slot, side in self._sides:
            self._by_prefix.setdefault(side.own_prefix, []).append((slot, side))
        self.indexes = [side.existing for _, side in self._sides if side.existing]
        self.has_ands = len(self._sides) > len(self.rules)

    def keys(self, record: Record, prepared: Prepared | None) -> tuple[list[str], bytes]:
        """The keys and their slots, in order. For an unprepared record, those of the first rule that gives any."""
        found = []
        for own in prepared.keys if prepared else ():
            for slot, side in self._by_prefix.get(own[:PREFIX_SIZE], ()):
                if not side.pick or side.pick(own[PREFIX_SIZE:]):
                    found.append((slot, side.prefix + own[PREFIX_SIZE:]))
        if not prepared:
            sides = self._sides
        else:
            sides = self._unprepared if prepared.uuid or prepared.source_uuid else self._unprepared_without_uuids
        tags = dict(record.fields) if sides else {}
        for slot, side in sides:
            if found and not prepared and not self._side_of[slot]:
                break
            if side.tag in tags:
                found += [(slot, key) for key in side.keys(record)]
        found.sort(key=_SLOT)
        return [*map(_KEY, found)], bytes(map(_SLOT, found))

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
