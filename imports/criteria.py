"""A match profile compiled into the keys that each incoming record looks up.

A key is a string: one of the catalogue's match keys, a UUID of ours, or a digest of content.
"""

from contextlib import suppress
from dataclasses import replace
from uuid import UUID

from catalog.keys import AUTHORITY, BIB, KeySpec
from catalog.marc.record import Record
from catalog.preparation import Prepared
from imports.profiles.specs import Comparison, Criterion

DIGEST = "="
SOURCE_UUID = "$"
ENTITY_UUID = "@"
UUID_MARKS = SOURCE_UUID + ENTITY_UUID

# For each comparison of a criterion, the keys of which a stored record must have one.
Keys = list[list[str]]


def digest_key(digest: bytes) -> str:
    return DIGEST + digest.hex()


def content_keys(prepared: Prepared) -> list[str]:
    """The keys that come and go with a version."""
    return [*prepared.keys, digest_key(prepared.digest)]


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
        if column := comparison.existing.uuid_column:
            self.incoming, self.existing = replace(self.incoming, normaliser="exact"), None
            self.prefix = SOURCE_UUID if column == "source_uuid" else ENTITY_UUID
        else:
            self.prefix = comparison.existing_key.key(record_type, "")

    def keys(self, record: Record) -> list[str]:
        values = self.incoming.values(record)
        if self.existing:
            return [self.existing.key(self.record_type, value) for value in values]
        keys = []
        for value in values:
            with suppress(ValueError):
                keys.append(f"{self.prefix}{UUID(value)}")
        return keys


class Rule:
    """One criterion, for one type of record."""

    def __init__(self, criterion: Criterion, record_type: str) -> None:
        self.label = criterion.label
        self.takes_deletes = criterion.deletes
        self.checks_title = criterion.check_title and record_type == BIB
        self.checks_lccn = record_type == AUTHORITY and not any(c.existing.uuid_column for c in criterion.comparisons)
        self.sides = [_Side(comparison, record_type) for comparison in criterion.comparisons]
        # A record without this tag has no keys, which is quicker to learn than by looking for them.
        self.tag = self.sides[0].incoming.field_tag
        self.is_control_number = all(side.incoming.field_tag == "001" for side in self.sides)

    @property
    def indexes(self) -> list[KeySpec]:
        return [side.existing for side in self.sides if side.existing]

    def keys(self, record: Record) -> Keys | None:
        """None when the record lacks a value for some comparison."""
        keys = []
        for side in self.sides:
            if not (its_keys := side.keys(record)):
                return None
            keys.append(its_keys)
        return keys

    def describe(self, keys: list[str]) -> str:
        """The criterion with the values that matched, one key for each comparison."""
        if len(keys) == 1:
            return f"{self.label}: {keys[0][len(self.sides[0].prefix) :]}"
        values = [key.removeprefix(side.prefix) for side, key in zip(self.sides, keys, strict=True)]
        return f"{self.label}: {' and '.join(values)}"
