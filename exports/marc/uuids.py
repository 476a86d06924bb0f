"""Recognise and look up UUIDs, tens of thousands at a time."""

import re
import struct
from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress, count

import psycopg
from django.db import connection
from psycopg.adapt import Dumper

from catalog import sql
from common import bulk

DIGITS = "([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})"

_WRITTEN = re.compile(rf"(?:urn:uuid:|\{{)?{DIGITS}\}}?")
_HEX_TO_ZERO = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)
_PLAIN = b"00000000-0000-0000-0000-000000000000\0"
_TYPE = psycopg.adapters.types["uuid"]
# The column's index answers alone, and sorting keeps the part of it that is in use in the processor's cache.
_FIND = """
    SELECT array_agg(place), array_agg(id), array_agg(id) FILTER (WHERE record_type <> ALL(%s) OR deleted AND NOT %s)
    FROM (SELECT * FROM unnest(%b) WITH ORDINALITY AS list (wanted, place) ORDER BY wanted) AS list,
    LATERAL (SELECT * FROM catalog_record WHERE {column} = wanted AND NOT undone OFFSET 0) AS record
"""


def as_uuid(text: str) -> str:
    """The UUID in its usual form, or "" when the text is not one."""
    written = _WRITTEN.fullmatch(text.lower())
    return "-".join(written.groups()) if written else ""


def as_uuids(ids: list[str]) -> list[str]:
    """`as_uuid` of each, though in either case. One pass shows if all are plain, since no cell holds a NUL."""
    outline = "\0".join([*ids, ""]).encode().translate(_HEX_TO_ZERO)
    return ids if outline == _PLAIN * len(ids) else list(map(as_uuid, ids))


def find(uuids: list[str], record_types: Collection[str], *, include_deleted: bool) -> tuple[list[int], set[int]]:
    """The id of the record that has each as its 999 ff $i or $s, or else 0, and which of them are not wanted."""
    found, unwanted = [0] * len(uuids), set[int]()
    for column in ("uuid", "source_uuid"):
        indexes = list(compress(count(), uuids))
        if not indexes:
            break
        with sql.using_indexes():
            bulk.execute("SET LOCAL enable_memoize = off")
            connection.connection.adapters.register_dumper(_Array, _ArrayDumper)
            params = [list(record_types), include_deleted, _Array(list(filter(None, uuids)))]
            places, record_ids, others = (each or [] for each in bulk.fetch(_FIND.format(column=column), params)[0])
        for place, record_id in zip(places, record_ids, strict=True):
            found[indexes[place - 1]] = record_id
        unwanted.update(others)
        if len(places) == len(indexes):
            break
        uuids = ["" if record_id else uuid for uuid, record_id in zip(uuids, found, strict=True)]
    return found, unwanted


@dataclass
class _Array:
    """A `uuid[]` parameter in binary, since parsing UUIDs takes PostgreSQL a good part of the time to find them."""

    uuids: list[str]


class _ArrayDumper(Dumper):
    format = psycopg.pq.Format.BINARY
    oid = _TYPE.array_oid

    def dump(self, array: _Array) -> bytes:
        # Dimensions, flags, item type, length and first index, and then each item after its size.
        head = struct.pack("!5i", 1, 0, _TYPE.oid, len(array.uuids), 1)
        return head + bytes.fromhex(f"{16:08x}".join(["", *array.uuids]).replace("-", ""))
