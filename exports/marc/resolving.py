"""Find the record that each ID of a list names, a batch at a time."""

import re
import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain, compress, count
from typing import NamedTuple

import psycopg
from django.db import connection, transaction
from psycopg.adapt import Dumper

from catalog import lookups
from catalog.keys import AUTHORITY, BIB, CONTROL_NUMBER, LCCN, RECORD_TYPES, KeySpec
from catalog.lookups import Summary
from catalog.sql import fetch
from common.bulk import batched, execute
from exports.marc.id_lists import as_uuids

ID_KINDS = {
    "": "UUIDs, control numbers or LCCNs",
    "uuid": "UUIDs (999 ff $i or $s)",
    "control_number": "Control numbers (001)",
    "lccn": "LCCNs (010 $a)",
}
CANDIDATES_SHOWN = 3
NUMBERS_AT_ONCE = 10_000

_SPECS = {"": (CONTROL_NUMBER, LCCN), "uuid": (), "control_number": (CONTROL_NUMBER,), "lccn": (LCCN,)}
_TYPE_NAMES = {BIB: "a bibliographic", AUTHORITY: "an authority"}
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_BROKEN_UUID = re.compile(r"\w{6,9}(?:-\w*){3,}")


class Refusal(NamedTuple):
    outcome: str
    reason: str


NOT_FOUND = Refusal("not_found", "No record has this ID.")


class _Entry(NamedTuple):
    text: str
    uuid: str
    record_id: int  # of the record with that UUID, or 0


@dataclass
class _Uuids:
    """A `uuid[]` parameter in binary, since parsing UUIDs takes PostgreSQL a good part of the time to find them."""

    texts: list[str]


class _UuidsDumper(Dumper):
    format = psycopg.pq.Format.BINARY
    oid = psycopg.adapters.types["uuid"].array_oid

    def dump(self, uuids: _Uuids) -> bytes:
        # Dimensions, flags, item type, length and first index, and then each item after its size.
        head = struct.pack("!5i", 1, 0, psycopg.adapters.types["uuid"].oid, len(uuids.texts), 1)
        return head + bytes.fromhex(f"{16:08x}".join(["", *uuids.texts]).replace("-", ""))


@dataclass(frozen=True)
class Resolver:
    record_type: str = ""  # "" takes both
    id_kind: str = ""
    include_deleted: bool = False
    # What the list's heading calls its numbers. An LCCN may be another record's control number.
    heading_kind: str = ""

    def resolve(self, ids: list[str]) -> Sequence[int | Refusal]:
        """For each ID, its record's id or the reason that it has none."""
        uuids = as_uuids(ids) if self.id_kind in ("", "uuid") else [""] * len(ids)
        found, unwanted = self._by_uuid(uuids)
        if all(found) and not unwanted:
            return found
        entries = zip(ids, uuids, found, strict=True)
        unsettled = (_Entry(*entry) for entry in entries if not entry[2] or entry[2] in unwanted)
        others = chain.from_iterable(map(self._others, batched(unsettled, NUMBERS_AT_ONCE)))
        return [next(others) if not record_id or record_id in unwanted else record_id for record_id in found]

    @property
    def _types(self) -> list[str]:
        return [self.record_type] if self.record_type else list(RECORD_TYPES)

    def _by_uuid(self, uuids: list[str]) -> tuple[list[int], set[int]]:
        """The id of each one's record or 0, and which of those records the export does not take."""
        found, unwanted = [0] * len(uuids), set[int]()
        for column in ("uuid", "source_uuid"):
            indexes = list(compress(count(), uuids))
            if not indexes:
                break
            # The column's index answers alone, and sorting keeps the part of it that is in use in the cache.
            with transaction.atomic():
                execute("SET LOCAL enable_memoize = off")
                connection.connection.adapters.register_dumper(_Uuids, _UuidsDumper)
                [(places, record_ids, others)] = fetch(
                    f"""
                    SELECT array_agg(place), array_agg(id),
                        array_agg(id) FILTER (WHERE record_type <> ALL(%s) OR deleted AND NOT %s)
                    FROM (SELECT * FROM unnest(%b) WITH ORDINALITY AS list (wanted, place) ORDER BY wanted) AS list,
                    LATERAL (SELECT * FROM catalog_record WHERE {column} = wanted AND NOT undone OFFSET 0) AS record
                    """,
                    *(self._types, self.include_deleted, _Uuids(list(filter(None, uuids)))),
                )
            for place, record_id in zip(places or (), record_ids or (), strict=True):
                found[indexes[place - 1]] = record_id
            unwanted.update(others or ())
            if len(places or ()) == len(indexes):
                break
            uuids = ["" if record_id else uuid for uuid, record_id in zip(uuids, found, strict=True)]
        return found, unwanted

    def _others(self, entries: list[_Entry]) -> list[int | Refusal]:
        """Control numbers, LCCNs, and whatever needs an explanation."""
        named = {entry.text: {entry.record_id} for entry in entries if entry.record_id}
        named |= self._by_number({entry.text: [entry.text] for entry in entries if not entry.record_id})
        # Spreadsheets and people change case, but a number as typed comes first.
        named |= self._by_number(
            {text: {text.lower(), text.upper()} - {text} for text, _, _ in entries if text not in named}
        )
        records = lookups.summaries(set().union(*named.values()))
        return [
            self._choose([records[each] for each in sorted(named[text]) if each in records])
            if text in named
            else self._unknown(text, uuid)
            for text, uuid, _ in entries
        ]

    def _by_number(self, spellings: dict[str, Collection[str]]) -> dict[str, set[int]]:
        specs: tuple[KeySpec, ...] = _SPECS[self.id_kind or self.heading_kind]
        keys = [
            (text, spec.key(record_type, value))
            for text, forms in spellings.items()
            for spec in specs
            for form in forms
            if (value := spec.normalise(form))
            for record_type in self._types
        ]
        hits = lookups.find_keys(key for _, key in keys)
        named: dict[str, set[int]] = {}
        for text, key in keys:
            if key in hits:
                named.setdefault(text, set()).update(hits[key])
        return named

    def _choose(self, records: list[Summary]) -> int | Refusal:
        of_type = [record for record in records if record.record_type in self._types]
        wanted = [record for record in of_type if self.include_deleted or not record.deleted]
        if len(wanted) == 1:
            return wanted[0].id
        if wanted:
            names = "; ".join(f"“{record.label[:80]}”" for record in wanted[:CANDIDATES_SHOWN])
            more = " and others" if len(wanted) > CANDIDATES_SHOWN else ""
            return Refusal("failed", f"Several records have this number: {names}{more}. List a UUID instead.")
        if of_type:
            return Refusal("not_found", "The record is deleted, and deleted records were not asked for.")
        if records:
            return Refusal("not_found", f"This is the ID of {_TYPE_NAMES[records[0].record_type]} record.")
        return NOT_FOUND

    def _unknown(self, text: str, uuid: str) -> Refusal:
        if uuid:
            return NOT_FOUND
        if not text:
            return Refusal("invalid", "The row has nothing in the ID column.")
        if _ROUNDED_NUMBER.fullmatch(text):
            return Refusal("invalid", "A spreadsheet has rounded this number. Format the column as text.")
        if self.id_kind == "uuid" or _BROKEN_UUID.fullmatch(text):
            return Refusal("invalid", "This is not a valid UUID.")
        if not re.search(r"\d", text):
            return Refusal("invalid", "This is not a UUID, a control number or an LCCN.")
        return NOT_FOUND
