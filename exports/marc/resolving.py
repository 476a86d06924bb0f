"""Find the record that each ID of a list names, a batch at a time."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from catalog import lookups
from catalog.keys import AUTHORITY, BIB, CONTROL_NUMBER, LCCN, RECORD_TYPES, KeySpec
from catalog.lookups import Summary
from catalog.sql import TEXTS, fetch, texts
from exports.marc.id_lists import as_uuid

ID_KINDS = {
    "": "UUIDs, control numbers or LCCNs",
    "uuid": "UUIDs (999 ff $i or $s)",
    "control_number": "Control numbers (001)",
    "lccn": "LCCNs (010 $a)",
}
CANDIDATES_SHOWN = 3

_SPECS = {"": (CONTROL_NUMBER, LCCN), "uuid": (), "control_number": (CONTROL_NUMBER,), "lccn": (LCCN,)}
_TYPE_NAMES = {BIB: "a bibliographic", AUTHORITY: "an authority"}
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?E\+\d+", re.IGNORECASE)
_BROKEN_UUID = re.compile(r"\w{6,9}(?:-\w*){3,}")


class Refusal(NamedTuple):
    outcome: str
    reason: str


NOT_FOUND = Refusal("not_found", "No record has this ID.")


@dataclass(frozen=True)
class Resolver:
    record_type: str = ""  # "" takes both
    id_kind: str = ""
    include_deleted: bool = False
    # What the list's heading calls its numbers. An LCCN may be another record's control number.
    heading_kind: str = ""

    def resolve(self, ids: list[str]) -> list[int | Refusal]:
        """For each ID, its record's id or the reason that it has none."""
        uuids = list(map(as_uuid, ids)) if self.id_kind in ("", "uuid") else [""] * len(ids)
        found = self._by_uuid(uuids, "uuid")
        if len(found) == len(ids):
            return [found[uuid] for uuid in uuids]
        found |= self._by_uuid([uuid for uuid in uuids if uuid not in found], "source_uuid")
        others = self._others({text: uuid for text, uuid in zip(ids, uuids, strict=True) if uuid not in found})
        return [found.get(uuid) or others[text] for text, uuid in zip(ids, uuids, strict=True)]

    @property
    def _types(self) -> list[str]:
        return [self.record_type] if self.record_type else list(RECORD_TYPES)

    def _by_uuid(self, uuids: Iterable[str], column: str) -> dict[str, int]:
        """The usual case, which the column's index answers alone, in one row."""
        [(found, record_ids)] = fetch(
            f"""
            SELECT string_agg({column}::text, ','), array_agg(id) FROM catalog_record
            WHERE {column} = ANY({TEXTS}::uuid[])
                AND record_type = ANY(%s) AND NOT undone AND (%s OR NOT deleted)
            """,
            texts(filter(None, uuids)),
            self._types,
            self.include_deleted,
        )
        return dict(zip(found.split(","), record_ids, strict=True)) if found else {}

    def _others(self, uuid_of: dict[str, str]) -> dict[str, int | Refusal]:
        """Control numbers, LCCNs, and whatever needs an explanation."""
        if not uuid_of:
            return {}
        uuids = list(filter(None, uuid_of.values()))
        unwanted = lookups.find_uuids(uuids, "uuid") | lookups.find_uuids(uuids, "source_uuid")
        named = self._by_number({text: [text] for text in uuid_of})
        # Spreadsheets and people change case, but a number as typed comes first.
        named |= self._by_number({text: {text.lower(), text.upper()} - {text} for text in uuid_of.keys() - named})
        named |= {text: {unwanted[uuid]} for text, uuid in uuid_of.items() if uuid in unwanted}
        records = lookups.summaries(set().union(*named.values()))
        return {
            text: self._choose([records[each] for each in sorted(named[text]) if each in records])
            if text in named
            else self._unknown(text, uuid)
            for text, uuid in uuid_of.items()
        }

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
