"""The bytes in which a record is stored: UTF-8 ISO 2709, so that exporting it is copying.

A record too large for ISO 2709 is stored whole as JSON, which begins with "[" and not a digit.
These functions trust their input; files from outside go through `reading`.
"""

from collections.abc import Callable
from functools import lru_cache
from operator import itemgetter

import orjson

from catalog.marc.record import DELIMITER, Field, Record

LEADER_SIZE = 24
ENTRY_SIZE = 12
MAX_RECORD_SIZE = 99_999
MAX_FIELD_SIZE = 9_999
FIELD_END = b"\x1e"
RECORD_END = b"\x1d"
OVERSIZE_MARK = b"["
IDENTIFIERS_TAG = "999"
IDENTIFIERS_PREFIX = "ff" + DELIMITER

_IDENTIFIERS_MARK = FIELD_END + IDENTIFIERS_PREFIX.encode()
_TAG_PLACES = [slice(start, start + 3) for start in range(LEADER_SIZE, MAX_RECORD_SIZE, ENTRY_SIZE)]
# Looking numbers up is several times faster than formatting them, and every field needs two.
_FOUR_DIGITS = [f"{number:04}" for number in range(MAX_FIELD_SIZE + 1)]
_FIVE_DIGITS = ["0" + digits for digits in _FOUR_DIGITS]


def is_oversize(data: bytes) -> bool:
    """Whether stored bytes hold a record that ISO 2709 cannot carry."""
    return data[:1] == OVERSIZE_MARK


def encode(record: Record) -> bytes:
    fields = record.fields
    body = "\x1e".join([content for _, content in fields] + [""]).encode()
    base = LEADER_SIZE + ENTRY_SIZE * len(fields) + 1
    size = base + len(body) + 1
    entries = _directory(fields, body) if size <= MAX_RECORD_SIZE else None
    if entries is None:
        return orjson.dumps([standard_leader(record.leader), fields])
    head = f"{standard_leader(record.leader, size, base)}{entries}\x1e"
    return head.encode("ascii") + body + RECORD_END


def decode(data: bytes) -> Record:
    if is_oversize(data):
        leader, fields = orjson.loads(data)
        return Record(leader, [(tag, content) for tag, content in fields])
    head, *contents, _ = data.decode().split("\x1e")
    return Record(head[:LEADER_SIZE], [*zip(_tag_reader(len(contents))(head), contents, strict=False)])


def leader_of(data: bytes) -> str:
    return decode(data).leader if is_oversize(data) else data[:LEADER_SIZE].decode()


@lru_cache(maxsize=256)
def _tag_reader(count: int) -> Callable[[str], tuple[str, ...]]:
    """Reads the tags from a leader and directory. With fewer than two slices, itemgetter would return no tuple."""
    return itemgetter(*_TAG_PLACES[: count + 2])


def standard_leader(leader: str, size: int = 0, base: int = 0) -> str:
    """The leader with the positions that describe the encoding set to what we write."""
    return f"{size:05}{leader[5:9]}a22{base:05}{leader[17:20]}4500"


def _directory(fields: list[Field], body: bytes) -> str | None:
    """The directory of fields that are terminated and laid end to end in `body`, or None when one is too long."""
    pieces = body.split(FIELD_END)
    if len(pieces) != len(fields) + 1:
        raise ValueError("A field holds a field terminator.")
    entries: list[str] = []
    offset = 0
    for (tag, _), piece in zip(fields, pieces, strict=False):
        if (size := len(piece) + 1) > MAX_FIELD_SIZE:
            return None
        entries += tag, _FOUR_DIGITS[size], _FIVE_DIGITS[offset] if offset <= MAX_FIELD_SIZE else str(offset)
        offset += size
    return "".join(entries)


def is_identifiers(field: Field) -> bool:
    """Whether this is a 999 ff. Other 999s are ordinary local fields."""
    return field[0] == IDENTIFIERS_TAG and field[1].startswith(IDENTIFIERS_PREFIX)


def add_identifiers(data: bytes, source_id: object, entity_id: object) -> bytes:
    """Append `999 ff $s source_id $i entity_id` to stored bytes that have no 999 ff."""
    field = f"{IDENTIFIERS_PREFIX}s{source_id}{DELIMITER}i{entity_id}\x1e".encode()
    size = len(data) + ENTRY_SIZE + len(field)
    if size > MAX_RECORD_SIZE or is_oversize(data):
        record = decode(data)
        record.fields.append((IDENTIFIERS_TAG, field[:-1].decode()))
        return encode(record)
    base = int(data[12:17])
    return b"%05d%b%05d%b999%04d%05d%b%b\x1d" % (
        size,
        data[5:12],
        base + ENTRY_SIZE,
        data[17 : base - 1],
        len(field),
        len(data) - base - 1,
        data[base - 1 : -1],
        field,
    )


def remove_identifiers(data: bytes) -> bytes:
    """Stored bytes without any 999 ff: the same object when they had none."""
    if not is_oversize(data):
        start = data.find(_IDENTIFIERS_MARK)
        if start < 0:
            return data
        base = int(data[12:17])
        last_entry = base - 1 - ENTRY_SIZE
        is_last_field = data.find(FIELD_END, start + 1) == len(data) - 2
        if is_last_field and data.startswith(b"999", last_entry):
            return b"%05d%b%05d%b%b\x1e\x1d" % (
                start + 2 - ENTRY_SIZE,
                data[5:12],
                base - ENTRY_SIZE,
                data[17:last_entry],
                data[base - 1 : start],
            )
    record = decode(data)
    kept = [field for field in record.fields if not is_identifiers(field)]
    return data if len(kept) == len(record.fields) else encode(Record(record.leader, kept))


def control_numbers(data: bytes) -> tuple[bytes, bytes]:
    """The 001 and 003 if they are the first two fields, as they nearly always are. It decodes nothing."""
    if data[24:27] + data[36:39] != b"001003" or is_oversize(data):
        return b"", b""
    _, number, agency, _ = data.split(FIELD_END, 3)
    return number, agency
