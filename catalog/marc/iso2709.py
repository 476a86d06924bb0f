"""Find and read ISO 2709 records. Terminators are trusted before lengths, which are often wrong."""

import re
from collections.abc import Iterator
from itertools import accumulate, product

from catalog.marc import encodings
from catalog.marc.errors import MalformedRecordError, TruncatedRecordError
from catalog.marc.record import Record
from catalog.marc.stored import ENTRY_SIZE, FIELD_END, LEADER_SIZE, RECORD_END

MIN_LEADER_SIZE, MAX_LEADER_SIZE = 20, 28

_PADDING = re.compile(rb"(?:[\x00\t\n\r\x1a\x1d ]|\xef\xbb\xbf)*+")
_RECORD_START = re.compile(rb"\d{5}[ a-z]{2}[ -~]{5}(\d{5})[ -~]{3}45[ -~]{2}(?:\w{3}\d{9})++\x1e")
_ENTRY = re.compile(rb"(...)(\d{4})(\d{5})", re.DOTALL)


def spans(buffer: bytes, final: bool) -> Iterator[tuple[int, int]]:
    start = 0
    while True:
        end = buffer.find(RECORD_END, start) + 1
        if end and buffer[start : start + 5] == b"%05d" % (end - start):
            yield start, end
        elif end:
            yield from _untangle(buffer, start, end)
        else:
            if final:
                yield from _untangle(buffer, start, len(buffer))
            return
        start = end


def _untangle(buffer: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Skip padding, and part records that a lost terminator or a cut has run together."""
    padding = _PADDING.match(buffer, start, end)
    first = padding.end() if padding else start
    # Some systems leave the record length blank, and those blanks are not padding.
    if buffer.endswith(b"     ", start, first) and buffer[first + 5 : first + 7] == b"22":
        first -= 5
    for following in _RECORD_START.finditer(buffer, first + 1, end):
        if int(following[1]) == len(following[0]):  # its base address is right
            yield first, following.start()
            first = following.start()
    if first < end:
        yield first, end


def read(data: bytes, encoding: str, repairs: list[str], file_encoding: str = "") -> Record:
    head, found, body = data.removesuffix(RECORD_END).partition(FIELD_END)
    if not data.endswith(RECORD_END):
        body = body.rstrip(b"\r\n")
        if not (body.endswith(FIELD_END) and _by_directory(head[LEADER_SIZE:], body)):
            raise TruncatedRecordError(
                f"The record is cut short, or is not a record: {len(data):,} bytes have no end mark."
            )
        repairs.append("The missing record terminator was supplied.")
    elif not found or len(head) < LEADER_SIZE:
        raise MalformedRecordError("These bytes are not a MARC record: they have no directory.")
    elif data[:5] != b"%05d" % len(data):
        repairs.append(f"The leader gave the wrong record length; it is {len(data):,} bytes.")
    if head[12:17] != b"%05d" % (len(head) + 1):
        repairs.append("The leader gave the wrong base address.")
    if body and not body.endswith(FIELD_END):
        repairs.append("The last field's missing terminator was supplied.")
        body += FIELD_END
    leader, fields = _layout(head, body, repairs)
    encoding = encodings.choose(body, encoding, repairs, claims_utf8=head[9:10] == b"a", of_file=file_encoding)
    return Record(
        leader.decode("latin-1"),
        [(tag, encodings.decode(raw, encoding, f"Field {tag}", repairs)) for tag, raw in fields],
    )


def _layout(head: bytes, body: bytes, repairs: list[str]) -> tuple[bytes, list[tuple[str, bytes]]]:
    """The leader and the fields. A leader that has lost or gained a byte shifts the directory."""
    counted = len(head) - ENTRY_SIZE * body.count(FIELD_END)
    for size in (LEADER_SIZE, counted):
        if MIN_LEADER_SIZE <= size <= MAX_LEADER_SIZE and (fields := _by_directory(head[size:], body)):
            return head[:size], fields
    repairs.append("The directory did not fit the fields, and was rebuilt from them.")
    return head[:LEADER_SIZE], _by_terminators(head[LEADER_SIZE:], body)


def _by_directory(directory: bytes, body: bytes) -> list[tuple[str, bytes]] | None:
    """The fields, if the directory accounts for every byte exactly once, in whatever order."""
    entries = [(tag, int(start), int(size)) for tag, size, start in _ENTRY.findall(directory)]
    if len(entries) * ENTRY_SIZE != len(directory):
        return None
    end = 0
    for start, size in sorted(entry[1:] for entry in entries):
        if start != end or not size or body[start + size - 1 : start + size] != FIELD_END:
            return None
        end += size
    if end != len(body):
        return None
    return [(tag.decode("latin-1"), body[start : start + size - 1]) for tag, start, size in entries]


def _by_terminators(directory: bytes, body: bytes) -> list[tuple[str, bytes]]:
    """Pair the tags with the terminated fields, in order.

    Writers that meet a number too long for its place either cut it or let it widen the entry.
    """
    contents = body.split(FIELD_END)[:-1]
    sizes = [len(content) + 1 for content in contents]
    for wide_sizes, wide_offsets in product((False, True), repeat=2):
        widths = [
            3 + (len(f"{size:04}") if wide_sizes else 4) + (len(f"{offset:05}") if wide_offsets else 5)
            for size, offset in zip(sizes, accumulate(sizes, initial=0), strict=False)
        ]
        if sum(widths) == len(directory):
            starts = accumulate(widths, initial=0)
            tags = [directory[start : start + 3].decode("latin-1") for start in starts]
            return list(zip(tags, contents, strict=False))
    raise MalformedRecordError(
        f"The directory does not describe the record's {len(contents):,} fields, so their tags are unknown."
    )
