"""Find the record that each ID of a list names, a batch at a time."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from catalog.keys import AUTHORITY, BIB, CONTROL_NUMBER, LCCN, RECORD_TYPES, KeySpec
from catalog.search.lists import standard_numbers, uuids
from catalog.search.lists.id_lists import WITH_THOUSANDS_SEPARATORS
from catalog.store import lookups, reading
from catalog.store.lookups import Summary
from catalog.store.reading import Ids
from common import bulk

ID_KINDS = {
    "": "Any of these",
    "uuid": "UUIDs (999 ff $i or $s)",
    "control_number": "Control numbers (001)",
    "lccn": "LCCNs (010 $a)",
    "isbn": "ISBNs (020 $a)",
    "issn": "ISSNs (022 $a)",
    "oclc": "OCLC numbers",
}
CANDIDATES_SHOWN = 3
NUMBERS_AT_ONCE = 10_000
# Looking this many up as control numbers takes about as long as seeing whether any could be one.
MANY_UUIDS = 5_000

_SPECS = {"": (CONTROL_NUMBER, LCCN), "control_number": (CONTROL_NUMBER,), "lccn": (LCCN,)}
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

    def resolve(self, ids: list[str], heading_kind: str) -> tuple[Ids, dict[int, Refusal]]:
        """For each ID its record's id or else 0, and by their indexes the reasons for the zeros.

        `heading_kind` is what the list's heading calls its numbers. An LCCN may be another record's control number.
        """
        as_uuids = uuids.as_uuids(ids) if self.id_kind in ("", "uuid") else [""] * len(ids)
        found = uuids.find(as_uuids, self._types, include_deleted=self.include_deleted)
        kind = self.id_kind or heading_kind
        refused = {}
        for indexes in bulk.batched(np.flatnonzero(found <= 0).tolist(), NUMBERS_AT_ONCE):
            entries = [(ids[index], as_uuids[index], -found.item(index)) for index in indexes]
            for index, answer in zip(indexes, self._others(entries, kind), strict=True):
                if isinstance(answer, Refusal):
                    found[index], refused[index] = 0, answer
                else:
                    found[index] = answer
        return found, refused

    @cached_property
    def _types(self) -> list[str]:
        return [self.record_type] if self.record_type else list(RECORD_TYPES)

    @cached_property
    def _some_control_number_is_a_uuid(self) -> bool:
        keys = (CONTROL_NUMBER.key(each, "%") for each in self._types)
        return any(reading.has_long_key(key, uuids.DIGITS, longer_than=32) for key in keys)

    def _others(self, entries: list[tuple[str, str, int]], kind: str) -> list[int | Refusal]:
        """Numbers, and whatever needs an explanation. Entries are (text, UUID, its record)."""
        specs = _SPECS.get(kind, ())
        named = {text: {record_id} for text, _, record_id in entries if record_id}
        numbers = [text for text, uuid, _ in entries if not uuid]
        unknown_uuids = [text for text, uuid, record_id in entries if uuid and not record_id]
        if CONTROL_NUMBER in specs and (len(unknown_uuids) < MANY_UUIDS or self._some_control_number_is_a_uuid):
            numbers += unknown_uuids
        named |= self._by_number({text: [text] for text in numbers}, specs)
        # Spreadsheets and people change case, but a number as typed comes first.
        other_cases = {text: {text.lower(), text.upper()} - {text} for text in numbers if text not in named}
        named |= self._by_number(other_cases, specs)
        # A catalogue's own number comes before one that others gave, and a current number before a former one.
        for keys_of in (standard_numbers.current_keys, standard_numbers.former_keys):
            named |= self._holders(
                [(text, key) for text in numbers if text not in named for key in keys_of(text, kind)]
            )
        records = lookups.summaries(set().union(*named.values()))
        return [
            self._choose([records[each] for each in sorted(named[text]) if each in records])
            if text in named
            else self._unknown(text, uuid)
            for text, uuid, _ in entries
        ]

    def _by_number(self, spellings: Mapping[str, Collection[str]], specs: tuple[KeySpec, ...]) -> dict[str, set[int]]:
        return self._holders(
            [
                (text, (spec, value))
                for text, forms in spellings.items()
                for spec in specs
                for form in forms
                if (value := spec.normalise(form))
            ]
        )

    def _holders(self, values: list[tuple[str, tuple[KeySpec, str]]]) -> dict[str, set[int]]:
        keys = [(text, spec.key(each, value)) for text, (spec, value) in values for each in self._types]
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
        if WITH_THOUSANDS_SEPARATORS.fullmatch(text):
            return Refusal("invalid", "This may be one number or several. Write one plain ID on each line.")
        if self.id_kind == "uuid" or _BROKEN_UUID.fullmatch(text):
            return Refusal("invalid", "This is not a valid UUID.")
        if not re.search(r"\d", text):
            return Refusal("invalid", "This is not a UUID or a number.")
        return NOT_FOUND
