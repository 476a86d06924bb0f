"""Recognise and look up UUIDs, tens of thousands at a time."""

import re
from binascii import unhexlify

import numpy as np

from catalog.store import reading

DIGITS = "([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})"

_WRITTEN = re.compile(rf"(?:urn:uuid:|\{{)?{DIGITS}\}}?")
_HEX_TO_ZERO = bytes.maketrans(b"123456789abcdefABCDEF", b"0" * 21)
_PLAIN = b"00000000-0000-0000-0000-000000000000\0"


def as_uuid(text: str) -> str:
    """The UUID in its usual form, or "" when the text is not one."""
    written = _WRITTEN.fullmatch(text.lower())
    return "-".join(written.groups()) if written else ""


def as_uuids(ids: list[str]) -> list[str]:
    """`as_uuid` of each, though in either case. One pass shows if all are plain, since no cell holds a NUL."""
    outline = "\0".join([*ids, ""]).encode().translate(_HEX_TO_ZERO)
    return ids if outline == _PLAIN * len(ids) else list(map(as_uuid, ids))


def find(uuids: list[str], record_types: list[str], *, include_deleted: bool) -> reading.Ids:
    """The id of the record that has each as its 999 ff $i or $s, negated if it is not wanted, or else 0."""
    found = np.zeros(len(uuids), np.int64)
    values = np.frombuffer(unhexlify("".join(uuids).encode().translate(None, b"-")), "S16")
    places = np.arange(len(uuids)) if all(uuids) else np.flatnonzero(list(map(bool, uuids)))
    # In order of their first bits, the part of the index that is in use stays in the processor's cache.
    left = values.view(">u2")[::8].astype(np.uint16).argsort(kind="stable")  # a radix sort
    for column in ("uuid", "source_uuid"):
        if left.size:
            record_ids = reading.find_uuids(values[left], column, record_types, include_deleted=include_deleted)
            found[places[left]] = record_ids
            left = left[record_ids == 0]
    return found
