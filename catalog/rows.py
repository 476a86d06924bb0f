"""Index rows in PostgreSQL's binary COPY format, made before their record's id is known.

The id is each row's last column, so rows are kept as the pieces that go between ids. The process
that holds the write lock then needs one `join` per record, and parallel ones do the rest.
"""

import struct
from collections.abc import Iterable
from hashlib import blake2b

Rows = list[bytes]

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"
CHECKSUM_SIZE = 8

KEY_COLUMNS = "key, record_id"
HEADING_COLUMNS = "key, tag, content, record_id"
ENTRY_COLUMNS = "record_type, deleted, heading_type, source_file, thesaurus, undifferentiated, words, record_id"

_start = struct.Struct("!hi").pack
_size = struct.Struct("!i").pack
_id = struct.Struct("!iq").pack


def key_rows(keys: Iterable[str]) -> Rows:
    return [_start(2, len(key)) + key for key in map(str.encode, keys)]


def heading_row(key: bytes, tag: str, content: str) -> bytes:
    text = content.encode()
    return b"%b%b\0\0\0\3%b%b%b" % (_start(4, len(key)), key, tag.encode(), _size(len(text)), text)


def entry_start(*columns: str | bool) -> bytes:
    """A search entry up to its words."""
    cells = [cell.encode() if isinstance(cell, str) else bytes([cell]) for cell in columns]
    return struct.pack("!h", len(cells) + 2) + b"".join(_size(len(cell)) + cell for cell in cells)


def entry_row(start: bytes, words: bytes) -> bytes:
    return start + _size(len(words)) + words


def checksum(rows: Rows, salt: bytes = b"") -> bytes:
    return blake2b(salt + b"".join(rows), digest_size=CHECKSUM_SIZE).digest()


def with_id(rows: Rows, record_id: int) -> bytes:
    column = _id(8, record_id)
    return column.join(rows) + column if rows else b""
