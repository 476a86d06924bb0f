"""Suppliers' last copies of records: reading them in sets, and saving new ones."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from msgspec import Struct

from catalog.edits import history
from catalog.edits.log import Stored
from catalog.edits.models import Edit
from catalog.marc.record import Record
from catalog.sql import NUMBERS, numbers
from catalog.store import Change, lookups
from common.bulk import copy_rows, execute, fetch
from imports.suppliers.sizes import changing_supplies

UNNAMED = "unnamed"
_OCLC = "ocolc"
_agency_in = re.compile(r"\x1fa *\(([^)\x1f]+)\)").findall
_COLUMNS = {
    "record_id": "int8",
    "slot": "int4",
    "record_set_id": "int8",
    "agency": "text",
    "live": "bool",
    "rank": "int4",
    "digest": "bytea",
    "marc": "bytea",
    "version": "int4",
    "job_id": "int8",
    "is_current": "bool",
}
_CURRENT = f"""
    SELECT record_id, record_set_id, agency, live, rank, digest, marc, version, slot FROM imports_supply
    WHERE record_id = ANY({NUMBERS}) AND is_current ORDER BY id
"""
_MARK_CURRENT = f"""
    UPDATE imports_supply AS supply SET is_current = is_last FROM (
        SELECT id, id = max(id) OVER (PARTITION BY record_id, slot) AS is_last
        FROM imports_supply WHERE record_id = ANY({NUMBERS})
    ) AS ranked
    WHERE supply.id = ranked.id AND is_current <> is_last
"""


class Supplier(NamedTuple):
    record_set_id: int | None
    agency: str = ""

    def is_same(self, other: "Supplier") -> bool:
        return self.record_set_id == other.record_set_id and self.agency.lower() == other.agency.lower()


class Copy(Struct, gc=False):
    """See `models.Supply`."""

    # None until it is needed, for a record that has no row: see `agency_of`.
    supplier: Supplier | None
    digest: bytes
    # The version that the supplier last wrote or confirmed. Without `marc`, that version is the copy.
    at: Stored | Change
    marc: bytes | None = None
    live: bool = True
    rank: int = 0
    slot: int = 0
    # Whether it has a row with its digest.
    is_saved: bool = False


def agency_of(record: Record) -> str:
    """The one in its 003, or else in its 035s, where OCLC comes last, since most suppliers quote its numbers."""
    if agency := (record.first("003") or "").strip():
        return agency
    agencies = [each.strip() for tag, content in record.fields if tag == "035" for each in _agency_in(content)]
    return min(agencies, key=lambda each: each.lower() == _OCLC, default="") or UNNAMED


def load(heads: Collection[lookups.Summary]) -> dict[int, list[Copy]]:
    found, sets = defaultdict[int, list[Copy]](list), {}
    for record_id, set_id, agency, live, rank, digest, marc, version, slot in fetch(
        _CURRENT, [numbers(each.id for each in heads)], indexed=True
    ):
        if digest:
            found[record_id].append(
                Copy(Supplier(set_id, agency), digest, Stored(record_id, version), marc, live, rank, slot, True)
            )
        else:
            sets[record_id] = Supplier(set_id)
    for record_id, (version, digest) in _last_imported([each for each in heads if each.id not in found]).items():
        found[record_id] = [Copy(sets.get(record_id), digest, Stored(record_id, version))]
    return found


def plain_ones(heads: Collection[lookups.Summary]) -> set[int]:
    """The records that are just what their one supplier last sent."""
    jobs = _plain_jobs({each.job_id for each in heads})
    statement = (
        f"SELECT record_id FROM imports_supply WHERE record_id = ANY((SELECT {NUMBERS})::int8[]) AND digest IS NOT NULL"
    )
    with_rows = fetch(statement, [numbers(each.id for each in heads)], indexed=True)
    return {each.id for each in heads if each.job_id in jobs}.difference(key for (key,) in with_rows)


def _plain_jobs(job_ids: set[int | None]) -> set[int | None]:
    """The imports, among these jobs, that wrote only records from their file and corrected no bibs."""
    return imports_among(job_ids).keys() - history.correcting_jobs(job_ids)


def _last_imported(heads: list[lookups.Summary]) -> dict[int, tuple[int, bytes]]:
    """The number and digest of each record's last imported version, or else of its first version."""
    plain = _plain_jobs({each.job_id for each in heads})
    found = {each.id: (each.version, each.digest) for each in heads if each.job_id in plain and not each.deleted}
    if not (others := [each.id for each in heads if each.id not in found]):
        return found
    histories = lookups.histories(others)
    job_ids = {each.job_id for versions in histories.values() for each in versions}
    imports, corrections = imports_among(job_ids), history.corrections_in(histories)
    undos = set(Edit.objects.filter(pk__in=job_ids, nature=Edit.Nature.UNDO).values_list("pk", flat=True))
    for record_id, versions in histories.items():
        was_restored = False
        for version in reversed(versions):
            if version.undone:
                break
            found[record_id] = version.number, version.digest
            was_restored |= version.job_id in undos
            is_copy = not version.deleted and version.number not in corrections.get(record_id, ())
            if is_copy and version.job_id in imports and not (imports[version.job_id] and was_restored):
                break
    return found


def imports_among(job_ids: set[int | None]) -> dict[int | None, int | None]:
    """The imports among these jobs, each with its undo."""
    return dict(Edit.objects.filter(pk__in=job_ids, job__kind="import_marc").values_list("pk", "undone_by"))


class Row(NamedTuple):
    copy: Copy
    # A row that only puts the record in a set has no digest.
    has_digest: bool
    # The job, if it wrote no version of the record.
    job_id: int | None = None


def save(rows: Collection[Row], superseding: Collection[int]) -> None:
    """Call this once the changes are written. `superseding` are the records that may now have outdated rows."""

    def cells(copy: Copy, has_digest: bool, job_id: int | None) -> tuple[object, ...]:
        assert copy.supplier
        digest = copy.digest if has_digest else None
        facts = copy.live, copy.rank, digest, copy.marc, copy.at.version
        return copy.at.record_id, copy.slot, *copy.supplier, *facts, job_id, True

    with changing_supplies({*superseding, *(row.copy.at.record_id for row in rows)}):
        copy_rows("imports_supply", _COLUMNS, (cells(*row) for row in rows))
        mark_current(superseding)


def mark_current(record_ids: Collection[int]) -> None:
    if record_ids:
        execute(_MARK_CURRENT, [numbers(record_ids)])
