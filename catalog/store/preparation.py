"""Everything that storing a record needs and that can be worked out from the record alone.

Nothing here touches the database, and plans can be pickled, so that an import can prepare
records in other processes while one of them writes.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

from msgspec import Struct, msgpack

from catalog.keys import AUTHORITY, BIB, STOCK_SPECS, KeySpec, OclcField, filed_keys
from catalog.marc import stored
from catalog.marc.record import Record, first_value
from catalog.marc.suppression import is_suppressed
from catalog.normalisers import uuid_in
from catalog.store import rows
from catalog.store.indexing import index_authority, index_bib

LONGEST_LABEL = 500
# For `prepare_all`: few enough records to stay in the processor's cache from one stage to the next.
CHUNK_SIZE = 500
# By leader/06. `b`, `h` and `n` are obsolete, but old records still have them.
_RECORD_TYPES = {"z": AUTHORITY, **dict.fromkeys("abcdefghijkmnoprt", BIB)}


@dataclass(frozen=True)
class Plan:
    """What is worked out for each record, beyond the stock keys and the search words."""

    # Pairs of a record type and a spec.
    extra_specs: tuple[tuple[str, KeySpec], ...] = ()
    # Each `store.Extension`'s name and `prepare`.
    extensions: tuple[tuple[str, Callable[[Sequence[tuple["Prepared", Record]]], Iterable[Any]]], ...] = ()

    @cached_property
    def signature(self) -> bytes:
        """A hash that is equal for plans which give the same prepared records."""
        names = [record_type + spec.name for record_type, spec in self.extra_specs]
        return sha256(repr([names, [name for name, _ in self.extensions]]).encode()).digest()[:8]

    @cached_property
    def specs_by_tag(self) -> dict[str, dict[str, list[KeySpec | OclcField]]]:
        found: dict[str, dict[str, list[KeySpec | OclcField]]] = {}
        for record_type, stock in STOCK_SPECS.items():
            extra = [spec for its_type, spec in self.extra_specs if its_type == record_type]
            found[record_type] = {}
            for spec in (*stock, *extra):
                for source in spec.sources:
                    found[record_type].setdefault(source.field_tag, []).append(source)
        return found


class Prepared(Struct, array_like=True, gc=False):
    record_type: str
    data: bytes  # the stored form, without 999 ff
    digest: bytes
    deleted: bool
    plan_signature: bytes
    label: str = ""
    source_uuid: str = ""  # the 999 ff $s that the record brought
    uuid: str = ""  # and its $i
    keys: list[str] = []
    filed_keys: list[str] = []
    heading_rows: bytes = b""
    entry_rows: bytes = b""
    extras: dict[str, Any] = {}  # by extension
    checksums: bytes = b""  # of those last four, so that an update rewrites only the ones that changed
    suppressed: bool = False


def record_type_of(record: Record) -> str | None:
    """None for holdings, the other MARC formats that the catalogue does not keep, and codes that mean nothing."""
    return _RECORD_TYPES.get(record.leader[6])


def is_deleted(record: Record) -> bool:
    """By leader/05: `d`, and in an authority also `s` (split) and `x` (replaced)."""
    return record.leader[5] in ("dsx" if record.leader[6] == "z" else "d")


def as_deleted(record: Record) -> Record:
    """The record with leader/05 set to `d`. Storing it is how a record is deleted."""
    return Record(f"{record.leader[:5]}d{record.leader[6:]}", record.fields)


def content_digest(data: bytes) -> bytes:
    """Equal for stored forms that differ in nothing but 999 ff."""
    return bare_digest(stored.remove_identifiers(data))


def bare_digest(data: bytes) -> bytes:
    """The `content_digest` of bytes that are known to have no 999 ff."""
    return sha256(data).digest()[:16]


def brought_uuids(record: Record) -> tuple[str, str]:
    """The 999 ff $s and $i in lower case, with "" for one that is missing or no UUID."""
    for field in reversed(record.fields):
        if field[0] == stored.IDENTIFIERS_TAG and stored.is_identifiers(field):
            return uuid_in(first_value(field[1], "s") or ""), uuid_in(first_value(field[1], "i") or "")
    return "", ""


def prepare(record: Record, plan: Plan, data: bytes | None = None, record_type: str = "") -> Prepared:
    """Pass the record's stored form if it is at hand, to save working it out again."""
    data = data or stored.encode(record)
    return prepare_all([(record, data, content_digest(data))], plan, record_type)[0]


def prepare_all(sources: Sequence[tuple[Record, bytes, bytes]], plan: Plan, record_type: str = "") -> list[Prepared]:
    """Takes records with their stored forms and `content_digest`s. Name the type of those that are already stored.

    Each stage goes through them all, which keeps its code in the processor's cache and saves a fifth of the time.
    """
    prepared, records = [], []
    for record, data, digest in sources:
        its_type = record_type or record_type_of(record)
        if its_type not in STOCK_SPECS:
            raise ValueError(f"The catalogue keeps no records of type {its_type or record.leader[6]!r}.")
        each = Prepared(its_type, stored.remove_identifiers(data), digest, is_deleted(record), plan.signature)
        each.suppressed = its_type == BIB and is_suppressed(record)
        prepared.append(each)
        records.append(record if each.data is data else _take_identifiers(record, each))
    pairs = [*zip(prepared, records, strict=True)]
    for each, record in pairs:
        each.keys = match_keys(record, each.record_type, plan)
        each.filed_keys = filed_keys(each.keys)
    for each, record in pairs:
        index = index_authority if each.record_type == AUTHORITY else index_bib
        label, each.heading_rows, each.entry_rows = index(record, each.deleted)
        each.label = label[:LONGEST_LABEL]
    _add_extras(pairs, plan)
    for each in prepared:
        # Building an index adds keys without touching checksums, so the plan is part of the first.
        keys = msgpack.encode(each.filed_keys) + each.plan_signature
        each.checksums = rows.checksums(keys, each.heading_rows, each.entry_rows, msgpack.encode(each.extras))
    return prepared


def prepare_for_removal(data: bytes, record_type: str, label: str, plan: Plan) -> Prepared:
    """A stored record whose creation is to be undone. It will be in no index, which spares most of the work."""
    record = as_deleted(stored.decode(stored.remove_identifiers(data)))
    data = stored.encode(record)
    prepared = Prepared(record_type, data, bare_digest(data), True, plan.signature, label)
    _add_extras([(prepared, record)], plan)
    return prepared


def _add_extras(pairs: list[tuple[Prepared, Record]], plan: Plan) -> None:
    for name, function in plan.extensions:
        for (each, _), extra in zip(pairs, function(pairs), strict=True):
            each.extras[name] = extra


def _take_identifiers(record: Record, prepared: Prepared) -> Record:
    prepared.source_uuid, prepared.uuid = brought_uuids(record)
    return Record(record.leader, [field for field in record.fields if not stored.is_identifiers(field)])


def match_keys(record: Record, record_type: str, plan: Plan) -> list[str]:
    specs = plan.specs_by_tag[record_type]
    keys = {}
    for tag, content in record.fields:
        if tag in specs:
            for spec in specs[tag]:
                # Most fields lack the subfield for cancelled numbers, and this is the quickest way to see so.
                if spec.sign in content:
                    for value in spec.field_values(content, record):
                        keys[spec.key(record_type, value)] = True
    return [*keys]
