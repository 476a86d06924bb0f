"""Recognise and look up UUIDs, tens of thousands at a time."""

import re
from binascii import unhexlify
from collections.abc import Collection
from concurrent.futures import Future
from functools import partial
from uuid import UUID

import numpy as np
from django.db.models import Max
from numpy.typing import NDArray

from catalog import sql
from catalog.models import Record
from common.aside import SecondConnection
from exports.marc import arrays

Uuids = NDArray[np.bytes_]
# An index's UUIDs in order, and their records' ids.
Entries = tuple[Uuids, NDArray[np.int32]]

DIGITS = "([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})"

_WRITTEN = re.compile(rf"(?:urn:uuid:|\{{)?{DIGITS}\}}?")
_HEX_TO_ZERO = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)
_PLAIN = b"00000000-0000-0000-0000-000000000000\0"
# Reading this many entries of an index in order costs about as much as looking one up.
ENTRIES_FOR_A_LOOK_UP = 4
# Of 20 bytes each, since the ids of so small a catalogue fit in four.
MOST_ENTRIES_HELD = 2_000_000
ENTRIES_AT_ONCE = 100_000

# The column's index answers both of these alone.
_ID = "CASE WHEN record_type = ANY(%s) AND (%s OR NOT deleted) THEN id ELSE -id END"
_FIND = f"""
    SELECT string_agg(int8send(coalesce((SELECT {_ID} FROM catalog_record WHERE {{0}} = wanted AND NOT undone), 0)), '')
    FROM (SELECT unnest(%b::uuid[])) AS list (wanted)
"""
_READ = f"""
    SELECT string_agg(uuid_send({{0}}), ''), string_agg(int4send(id::int), '') FROM (
        SELECT {{0}}, {_ID} AS id FROM catalog_record WHERE {{0}} >= %s AND NOT undone ORDER BY {{0}} LIMIT %s
    ) AS entries
"""


def as_uuid(text: str) -> str:
    """The UUID in its usual form, or "" when the text is not one."""
    written = _WRITTEN.fullmatch(text.lower())
    return "-".join(written.groups()) if written else ""


def as_uuids(ids: list[str]) -> list[str]:
    """`as_uuid` of each, though in either case. One pass shows if all are plain, since no cell holds a NUL."""
    outline = "\0".join([*ids, ""]).encode().translate(_HEX_TO_ZERO)
    return ids if outline == _PLAIN * len(ids) else list(map(as_uuid, ids))


class Finder:
    """Finds the UUIDs of one list, a batch at a time."""

    def __init__(self, record_types: Collection[str], *, include_deleted: bool) -> None:
        self._wanted = (list(record_types), include_deleted)
        self._held: dict[str, Future[Entries | None]] = {}

    def find(self, uuids: list[str], to_come: int) -> arrays.Numbers:
        """The id of the record that has each as its 999 ff $i or $s, negated if it is not wanted, or else 0."""
        found = np.zeros(len(uuids), np.int64)
        values = np.frombuffer(unhexlify("".join(uuids).encode().translate(None, b"-")), arrays.UUID)
        places = np.arange(len(uuids)) if all(uuids) else np.flatnonzero(list(map(bool, uuids)))
        # In order of their first bits, the part of the index that is in use stays in the processor's cache.
        left = arrays.order((values.view(">u8")[::2] >> 21).astype(np.int64))
        for column in ("uuid", "source_uuid"):
            if not left.size:
                break
            look_up = self._held_ids if column in self._held else self._stored_ids
            self._read_ahead(column, to_come * left.size / len(uuids))
            found[places[left]] = record_ids = look_up(column, values[left])
            left = left[record_ids == 0]
        return found

    def _read_ahead(self, column: str, look_ups: float) -> None:
        """If later batches will name much of the catalogue, read the whole index for them on another connection."""
        if look_ups and column not in self._held:
            size = Record.objects.aggregate(last=Max("id", default=0))["last"]
            if size < look_ups * ENTRIES_FOR_A_LOOK_UP and size * (len(self._held) + 1) <= MOST_ENTRIES_HELD:
                second = SecondConnection()
                self._held[column] = second.submit(partial(self._read, column))
                second.close(wait=False)

    def _stored_ids(self, column: str, values: Uuids) -> arrays.Numbers:
        [(sent,)] = sql.fetch(_FIND.format(column), *self._wanted, arrays.parameter(values))
        return arrays.numbers(sent)

    def _held_ids(self, column: str, values: Uuids) -> arrays.Numbers:
        if not (entries := self._held[column].result()):
            return self._stored_ids(column, values)
        keys, ids = entries
        places = keys.searchsorted(values)
        return np.where(keys[places] == values, ids[places], 0)

    def _read(self, column: str) -> Entries:
        """Each run begins with the last entry of the one before. The highest of all UUIDs ends every search."""
        keys, ids = bytearray(), bytearray()
        while True:
            start = UUID(bytes=bytes(keys[-16:] or 16))
            [(more_keys, more_ids)] = sql.fetch(_READ.format(column), *self._wanted, start, ENTRIES_AT_ONCE)
            keys += more_keys or b""
            ids += more_ids or b""
            if len(more_keys or b"") < 16 * ENTRIES_AT_ONCE:
                keys += b"\xff" * 16
                ids += bytes(4)
                return np.frombuffer(keys, arrays.UUID), np.frombuffer(ids, ">i4")
