"""Index rows in PostgreSQL's binary COPY format, made before their record's id is known.

Each row ends with a mark where the id will go. The process that holds the write lock then needs one
`replace` for each record and table, and parallel ones do the rest.
"""

import struct
from functools import lru_cache
from zlib import adler32, crc32

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int64]

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"
CHECKSUM_SIZE = 8

HEADING_COLUMNS = "key, tag, content, vocabulary, doubtful, record_id"
ENTRY_COLUMNS = "record_type, deleted, heading_type, source_file, thesaurus, doubtful, words, record_id"

# UTF-8 never has this byte, and no length has eight of them.
ID_MARK = b"\xff" * 8
_ID_COLUMN = b"\0\0\0\x08" + ID_MARK
_start = struct.Struct("!hi").pack
_sums = struct.Struct("!8I").pack
_size = struct.Struct("!i").pack
# Of a `bigint[]`.
ITEM = np.dtype([("size", ">i4"), ("id", ">i8")])


def heading_row(key: bytes, tag: str, content: str, facts: bytes) -> bytes:
    """`facts` are the `cells` of the vocabulary and whether the heading is doubtful."""
    text = content.encode()
    return b"".join((_start(6, len(key)), key, b"\0\0\0\3", tag.encode(), _size(len(text)), text, facts, _ID_COLUMN))


def heading_keys(packed: bytes) -> list[str]:
    """Of some `heading_row`s."""
    return [row[6 : 6 + int.from_bytes(row[2:6])].decode() for row in packed.split(_ID_COLUMN)[:-1]]


@lru_cache(maxsize=1024)
def cells(*values: str | bool) -> bytes:
    encoded = [each.encode() if isinstance(each, str) else bytes([each]) for each in values]
    return b"".join(_size(len(each)) + each for each in encoded)


def entry_start(*columns: str | bool) -> bytes:
    """A search entry up to its words."""
    return struct.pack("!h", len(columns) + 2) + cells(*columns)


def entry_row(start: bytes, words: bytes) -> bytes:
    return b"".join((start, _size(len(words)), words, _ID_COLUMN))


def packed_array(values: NDArray[np.generic]) -> bytes:
    """The items of an array of any type whose size is fixed."""
    items = np.empty(len(values), [("size", ">i4"), ("value", values.dtype.newbyteorder(">"))])
    items["size"], items["value"] = values.itemsize, values
    return items.tobytes()


def unpacked(items: bytes) -> Ids:
    return np.frombuffer(items, ITEM)["id"].astype(np.int64)


def checksums(keys: bytes, headings: bytes, entry: bytes, extras: bytes) -> bytes:
    """Two sums of each, which cost a fraction of a hash and need only tell a record's parts from its last ones."""
    return _sums(
        crc32(keys),
        adler32(keys),
        crc32(headings),
        adler32(headings),
        crc32(entry),
        adler32(entry),
        crc32(extras),
        adler32(extras),
    )
