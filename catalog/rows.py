"""Index rows in PostgreSQL's binary COPY format, made before their record's id is known.

Each row ends with a mark where the id will go. The process that holds the write lock then needs one
`replace` for each record and table, and parallel ones do the rest.
"""

import struct
from zlib import adler32, crc32

COPY_HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
COPY_TRAILER = b"\xff\xff"
CHECKSUM_SIZE = 8

HEADING_COLUMNS = "key, tag, content, record_id"
ENTRY_COLUMNS = "record_type, deleted, heading_type, source_file, thesaurus, doubtful, words, record_id"

# UTF-8 never has this byte, and no length has eight of them.
ID_MARK = b"\xff" * 8
_ID_COLUMN = b"\0\0\0\x08" + ID_MARK
_start = struct.Struct("!hi").pack
_sums = struct.Struct("!8I").pack
_size = struct.Struct("!i").pack


def heading_row(key: bytes, tag: str, content: str) -> bytes:
    text = content.encode()
    return b"".join((_start(4, len(key)), key, b"\0\0\0\3", tag.encode(), _size(len(text)), text, _ID_COLUMN))


def entry_start(*columns: str | bool) -> bytes:
    """A search entry up to its words."""
    cells = [cell.encode() if isinstance(cell, str) else bytes([cell]) for cell in columns]
    return struct.pack("!h", len(cells) + 2) + b"".join(_size(len(cell)) + cell for cell in cells)


def entry_row(start: bytes, words: bytes) -> bytes:
    return b"".join((start, _size(len(words)), words, _ID_COLUMN))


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
