"""Turning a list of changes into a few statements. Only `catalog.store` uses this."""

import os
import time
from binascii import unhexlify
from collections.abc import Iterator, Sequence
from itertools import count

from msgspec import Struct

from catalog.keys import filed_keys
from catalog.marc.stored import add_identifiers
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store import lookups, moments, rows
from catalog.store.preparation import Plan, Prepared
from changes import journal
from common.bulk import batched, copy_rows, copy_text, copying, execute, fetch

_CONTENT = {
    "version": "int4",
    "marc": "bytea",
    "digest": "bytea",
    "deleted": "bool",
    "suppressed": "bool",
    "undone": "bool",
    "generated": "bool",
    "job_id": "int8",
}
_VERSION_TYPES = {"record_id": "int8", **_CONTENT}
# Binary COPY names no types, so a UUID can go as its bytes with no object made for it.
_RECORD_TYPES = {
    "id": "int8",
    **_CONTENT,
    "record_type": "text",
    "label": "text",
    "checksums": "bytea",
    "uuid": "bytea",
    "source_uuid": "bytea",
}
# The parts of `Prepared.checksums`.
_KEYS, _HEADINGS, _ENTRY, _EXTRAS = (slice(n * rows.CHECKSUM_SIZE, (n + 1) * rows.CHECKSUM_SIZE) for n in range(4))
_COUNTS = [f"{number:03x}" for number in range(4096)]
_ROWS_SENT_AT_ONCE = 200
_SEQUENCE = "pg_get_serial_sequence('catalog_record', 'id')"


class Change(Struct, eq=False, gc=False):
    prepared: Prepared
    # None creates a record. Otherwise a record's id, or an earlier change to it.
    target: "int | Change | None" = None
    generated: bool = False
    undone: bool = False

    # Writing fills in the rest.
    record_id: int = 0
    uuid: str = ""
    version: int = 0
    # False when the record already had this content, and so kept its version.
    changed: bool = False
    # The record's version before this call; 0 when it had no row.
    previous_version: int = 0
    # Whether that version was deleted.
    was_deleted: bool = False
    # Whether this call brought the record into being, perhaps in the row of an undone creation.
    created: bool = False
    # Whether `prepared.extras` is known to be what it was for the previous version.
    same_extras: bool = False
    # For an update, those of `prepared.heading_rows` that the record did not have.
    added_headings: bytes = b""

    @property
    def added_heading_keys(self) -> list[str]:
        return rows.heading_keys(self.added_headings)


class _Head(Struct, gc=False):
    """A record's latest state, as the changes are gone through."""

    id: int
    record_type: str
    uuid: str
    source_uuid: str
    version: int = 0
    digest: bytes = b""
    undone: bool = True
    # These describe the row in the table.
    stored_version: int = 0
    stored_checksums: bytes = b""
    is_new: bool = True
    stored_deleted: bool = False


def ordered_uuids() -> Iterator[str]:
    """UUIDs that begin with the time and a count, so that their indexes grow only at the end.

    They are marked as version 4, because FOLIO refuses version 7.
    """
    while True:
        moment = f"{time.time_ns() // 1_000_000:012x}"
        start = f"{moment[:8]}-{moment[8:]}-4"
        variant = f"-8{os.urandom(2).hex()[:3]}-"
        tails = os.urandom(6 * len(_COUNTS)).hex(" ", 6).split()
        for number, tail in zip(_COUNTS, tails, strict=True):
            yield f"{start}{number}{variant}{tail}"


class BatchWriter:
    def __init__(self, job_id: int | None, plan: Plan) -> None:
        self.job_id = job_id
        self.plan = plan
        self.heads: dict[int, _Head] = {}
        self.by_uuid: dict[str, _Head] = {}
        self.by_source_uuid: dict[str, _Head] = {}
        self.uuids = ordered_uuids()

    def apply(self, changes: Sequence[Change]) -> list[Change]:
        """Returns the last change of each record that changed."""
        self._load_heads(changes)
        new_ids = self._reserve_ids(sum(change.target is None for change in changes))
        latest: dict[int, Change] = {}
        superseded = []
        for change in changes:
            prepared, target = change.prepared, change.target
            if target is None:
                head = self._new_head(prepared, new_ids)
            else:
                head = self.heads[target if isinstance(target, int) else target.record_id]
            if head.record_type != prepared.record_type:
                raise ValueError(f"Record {head.id} cannot change its type.")
            change.changed = head.digest != prepared.digest or head.undone != change.undone
            if change.changed:
                if head.id in latest:
                    superseded.append(latest[head.id])
                latest[head.id] = change
                head.version += 1
                head.digest, head.undone = prepared.digest, change.undone
            change.record_id, change.uuid, change.version = head.id, head.uuid, head.version
            change.previous_version, change.created = head.stored_version, head.is_new
            change.was_deleted = head.stored_deleted
            if not head.is_new and not change.undone:
                change.same_extras = prepared.checksums[_EXTRAS] == head.stored_checksums[_EXTRAS]
        written = list(latest.values())
        if written:
            self._write_index_rows(written)  # First, since it reads the rows that are to be replaced.
            self._write_records(written, superseded)
        return written

    def _load_heads(self, changes: Sequence[Change]) -> None:
        """Read the records to be changed, and those that hold UUIDs which new ones bring."""
        targets = [change.target for change in changes]
        ids = {each.record_id if isinstance(each, Change) else each or 0 for each in targets}
        new = [change.prepared for change in changes if change.target is None]
        found = fetch(
            f"""
            SELECT id, record_type, uuid::text, source_uuid::text, version, digest, undone,
                   version, checksums, undone, deleted
            FROM catalog_record
            WHERE id = ANY({NUMBERS})
               OR uuid = ANY({TEXTS}::uuid[]) OR source_uuid = ANY({TEXTS}::uuid[])
            """,
            (
                numbers(ids),
                texts([each.uuid for each in new if each.uuid]),
                texts([each.source_uuid for each in new if each.source_uuid]),
            ),
        )
        for row in found:
            head = _Head(*row)
            self.heads[head.id] = head
            self.by_uuid[head.uuid] = self.by_source_uuid[head.source_uuid] = head

    def _reserve_ids(self, how_many: int) -> Iterator[int]:
        """The catalogue's lock keeps anyone else from drawing on the sequence meanwhile."""
        if not how_many:
            return iter(())
        statement = f"SELECT setval({_SEQUENCE}, nextval({_SEQUENCE}) + %s - 1)"
        [(last,)] = fetch(statement, (how_many,))
        return count(last - how_many + 1)

    def _new_head(self, prepared: Prepared, new_ids: Iterator[int]) -> _Head:
        uuid, source_uuid = prepared.uuid, prepared.source_uuid
        if holder := self.by_uuid.get(uuid) or self.by_source_uuid.get(source_uuid):
            if holder.undone and holder.record_type == prepared.record_type:
                return holder
            uuid = source_uuid = ""
        head = _Head(
            next(new_ids),
            prepared.record_type,
            uuid or next(self.uuids),
            source_uuid or next(self.uuids),
        )
        self.heads[head.id] = head
        if uuid or source_uuid:
            self.by_uuid[head.uuid] = self.by_source_uuid[head.source_uuid] = head
        return head

    def _row(self, change: Change) -> tuple[object, ...]:
        """The columns of a version, and then those that only a current record has."""
        head, prepared = self.heads[change.record_id], change.prepared
        return (
            head.id,
            change.version,
            add_identifiers(prepared.data, head.source_uuid, head.uuid),
            prepared.digest,
            prepared.deleted,
            prepared.suppressed,
            change.undone,
            change.generated,
            self.job_id,
            head.record_type,
            prepared.label,
            prepared.checksums,
            unhexlify(head.uuid.replace("-", "")),
            unhexlify(head.source_uuid.replace("-", "")),
        )

    def _write_records(self, written: list[Change], superseded: list[Change]) -> None:
        """Old rows move to the versions, and new ones are copied in: no staging table is needed."""
        if replaced := [change.record_id for change in written if change.previous_version]:
            columns = ", ".join([*_CONTENT, "saved_at"])
            execute(
                f"""
                WITH old AS (
                    DELETE FROM catalog_record WHERE id = ANY({NUMBERS}) RETURNING id, {columns}
                )
                INSERT INTO catalog_recordversion (record_id, {columns}) SELECT * FROM old
                """,
                (numbers(replaced),),
            )
        if superseded:
            between = (self._row(each)[: len(_VERSION_TYPES)] for each in superseded)
            copy_rows("catalog_recordversion", _VERSION_TYPES, between)
        copy_rows("catalog_record", _RECORD_TYPES, map(self._row, written))
        journal.note(moments.TOPIC, [each.record_id for each in written], [each.previous_version for each in written])
        if self.job_id is not None:
            execute(
                f"INSERT INTO catalog_jobwrite (job_id, record_ids) VALUES (%s, {NUMBERS})",
                (self.job_id, numbers([change.record_id for change in written])),
            )

    def _write_index_rows(self, written: list[Change]) -> None:
        new = [change for change in written if not change.previous_version]
        old = [change for change in written if change.previous_version]
        stale = self._stale(old, _KEYS)
        self._delete_keys([change.record_id for change in stale])
        _add_keys(stale + new)

        _delete_changed_headings(stale := self._stale(old, _HEADINGS))
        headings = [(change.record_id, change.added_headings) for change in stale]
        headings += [(change.record_id, change.prepared.heading_rows) for change in new if change.prepared.heading_rows]
        _copy("catalog_heading", rows.HEADING_COLUMNS, headings)

        if stale := self._stale(old, _ENTRY):
            ids = numbers([change.record_id for change in stale])
            execute(f"DELETE FROM catalog_searchentry WHERE record_id = ANY({NUMBERS})", (ids,))
        _copy("catalog_searchentry", rows.ENTRY_COLUMNS, [(c.record_id, c.prepared.entry_rows) for c in stale + new])

    def _stale(self, updates: list[Change], part: slice) -> list[Change]:
        """The updates that alter this part of what is stored."""
        heads = self.heads
        return [c for c in updates if c.prepared.checksums[part] != heads[c.record_id].stored_checksums[part]]

    def _delete_keys(self, ids: list[int]) -> None:
        """Keys seldom change, so working the old ones out again costs less than an index by record would."""
        if not ids:
            return
        keys = lookups.keys_of(ids, self.plan)
        old = [(record_id, key) for record_id in keys for key in filed_keys(keys[record_id])]
        execute(
            f"""
            DELETE FROM catalog_matchkey WHERE ctid = ANY(ARRAY(
                SELECT (SELECT ctid FROM catalog_matchkey WHERE key = old.key AND record_id = old.id)
                FROM unnest({NUMBERS}, {TEXTS}) AS old (id, key)
            ))
            """,
            (numbers(record_id for record_id, _ in old), texts(key for _, key in old)),
        )


def _add_keys(changes: list[Change]) -> None:
    """In the order of their index, which then costs a quarter less. No key holds a tab or a line break."""
    if lines := sorted([f"{key}\t{change.record_id}\n" for change in changes for key in change.prepared.filed_keys]):
        copy_text("catalog_matchkey", "key, record_id", "".join(lines).replace("\\", "\\\\"))


def _copy(table: str, columns: str, rows_by_id: list[tuple[int, bytes]]) -> None:
    """Copy what `rows` has packed. PostgreSQL stores the first while the later ones are given their ids."""
    if rows_by_id:
        with copying(f"COPY {table} ({columns}) FROM STDIN (FORMAT binary)") as copy:
            copy.write(rows.COPY_HEADER)
            for some in batched(rows_by_id, _ROWS_SENT_AT_ONCE):
                copy.write(b"".join([its.replace(rows.ID_MARK, key.to_bytes(8)) for key, its in some]))
            copy.write(rows.COPY_TRAILER)


def _delete_changed_headings(updates: list[Change]) -> None:
    """An update keeps most of a record's headings, whose rows stay. This fills in `added_headings`."""
    if not updates:
        return
    fresh = {change.record_id: change.prepared.heading_rows for change in updates}
    statement = f"""
        SELECT ctid::text, record_id, key, tag, content, vocabulary, doubtful FROM catalog_heading
        WHERE record_id = ANY({NUMBERS})
    """
    gone = []
    for place, record_id, key, tag, content, *facts in fetch(statement, (numbers(fresh),)):
        before, kept, after = fresh[record_id].partition(
            rows.heading_row(key.encode(), tag, content, rows.cells(*facts))
        )
        if kept:
            fresh[record_id] = before + after
        else:
            gone.append(place)
    if gone:
        execute(f"DELETE FROM catalog_heading WHERE ctid = ANY({TEXTS}::tid[])", (texts(gone),))
    for change in updates:
        change.added_headings = fresh[change.record_id]
