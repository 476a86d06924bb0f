"""Cut a file of any MARC format into records without parsing them, in constant memory."""

import codecs
import re
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import orjson
from msgspec import Struct

from catalog.marc import iso2709, lookalikes, marcjson, marcxml, mrk, other_files
from common.archives import GZIP_MAGIC, ZIP_MAGICS, Member, members
from common.errors import InputError

CHUNK_SIZE = 2**20
CHUNKS_AHEAD = 8
MAX_RECORD_SIZE = 10 * 2**20

# The start and end of each record in a buffer, given whether the file ends there.
Spans = Callable[[bytes, bool], Iterator[tuple[int, int]]]

_SPANS: dict[str, Spans] = {"marc": iso2709.spans, "marcxml": marcxml.spans, "json": marcjson.spans, "mrk": mrk.spans}
_ISO_2709 = re.compile(rb"\d{9}\x1e")
_MRK = re.compile(rb"(?:^|[\r\n])[ \t]*+=(?:LDR|00\d) ", re.IGNORECASE)
_WEB_PAGE = re.compile(rb"<!DOCTYPE html", re.IGNORECASE)
_NOT_ASCII = bytes(range(0x80, 0x100))
_XML_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")


class Frame(Struct, frozen=True, gc=False):
    """One record as it came, or whatever stood where a record should."""

    position: int  # from 1, counting through every file of an archive
    offset: int  # in bytes, within its unpacked file
    data: bytes
    format: str  # a key of `formats.FORMATS`
    member: str = ""  # its file's name in a zip file
    line: int = 0  # where it starts, in a text format
    problem: str = ""  # why it is known to be unreadable
    file_encoding: str = ""  # MARC-8 or Windows-1252, if the text of its file that is not UTF-8 is plainly one


def frames(path: Path, start: int = 0, progress: Callable[[float], object] | None = None) -> Iterator[Frame]:
    """Yield the file's frames after the first `start`, telling `progress` the fraction read.

    Raises InputError, possibly part-way, when the file as a whole must be refused.
    """
    return islice(_frames(path, progress), start, None)


def _frames(path: Path, progress: Callable[[float], object] | None) -> Iterator[Frame]:
    """A zip file's reports and the like are passed over, but not a file that should have held records."""
    position = 0
    found_records = False
    explanations: dict[str, str] = {}
    for member in members(path):
        before = position
        chunks = _chunks(member, progress)
        first = next(chunks, b"")
        if format_name := _recognise(first):
            spans = marcjson.spans_for(first) if format_name == "json" else _SPANS[format_name]
            position = yield from _cut(chain([first], chunks), format_name, spans, member.name, position)
        if position > before:
            found_records = True
            continue
        explanations[member.name] = other_files.explain(first)
        if other_files.was_meant_as_records(member.name, first):
            position += 1
            yield Frame(position, 0, b"", "marc", member.name, 0, f"{member.name} {explanations[member.name]}")
    if not found_records:
        raise InputError(_refusal(explanations))


def _refusal(explanations: dict[str, str]) -> str:
    if "[Content_Types].xml" in explanations:
        return f"The file {other_files.OFFICE}"
    said = [f"{name or 'The file'} {explanation}" for name, explanation in explanations.items()]
    if len(said) > 1:
        return f"The {len(said):,} files in the zip file hold no MARC records. {said[0]}"
    return said[0]


def _with_encoding(chunks: Iterator[bytes]) -> Iterator[tuple[bytes, str]]:
    """Each chunk and then an empty one, with the `file_encoding` that all before it and some way ahead suggest."""
    signs = lookalikes.Signs()
    while stretch := list(islice(chunks, CHUNKS_AHEAD)):
        for chunk in stretch:
            if not lookalikes.is_utf8(whole_characters := chunk.strip(_NOT_ASCII)):
                signs = lookalikes.signs(whole_characters, signs)
        yield from ((chunk, signs.encoding) for chunk in stretch)
    yield b"", signs.encoding


def _chunks(member: Member, progress: Callable[[float], object] | None) -> Iterator[bytes]:
    """The file's bytes; in UTF-8 if it is text that declares another encoding."""
    decoder = None
    for number, chunk in enumerate(iter(partial(member.stream.read, CHUNK_SIZE), b"")):
        if number == 0 and (encoding := _declared_encoding(chunk)):
            decoder = codecs.getincrementaldecoder(encoding)()
        if progress:
            progress(member.fraction_read())
        try:
            yield decoder.decode(chunk).encode() if decoder else chunk
        except UnicodeError as error:
            raise InputError(f"The file says it is in {encoding}, but is not.") from error


def _declared_encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "UTF-16"
    declaration = _XML_ENCODING.match(head)
    name = declaration[1].decode() if declaration else "UTF-8"
    # Text that we could read as ASCII is not UTF-16, and MARC-8 is detected for each record.
    if name.upper().startswith(("UTF", "MARC", "US-ASCII")):
        return ""
    try:
        b"<".decode(name)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"The XML is in an unknown encoding, {name}.") from error
    return name


def _recognise(head: bytes) -> str | None:
    text = head.removeprefix(codecs.BOM_UTF8).lstrip()
    if head.startswith((GZIP_MAGIC, *ZIP_MAGICS)):
        return None
    if text.startswith(b"<"):
        return None if _WEB_PAGE.search(text, 0, 200) else "marcxml"
    if text.startswith((b"{", b"[")) and b'"fields"' in text:
        return "json"
    if text.startswith(b"=") and _MRK.search(text):
        return "mrk"
    if _ISO_2709.search(text):
        return "marc"
    return "mrk" if _MRK.search(text) else None


def _cut(
    chunks: Iterator[bytes], format_name: str, spans: Spans, member: str, position: int
) -> Generator[Frame, None, int]:
    """Cut one file into frames. Returns the position of the last."""
    buffer = b""
    offset = 0
    line = 0 if format_name == "marc" else 1
    for chunk, encoding in _with_encoding(filter(None, chunks)):
        buffer += chunk
        counted = end = 0
        for start, end in spans(buffer, not chunk):
            if line:
                line += buffer.count(b"\n", counted, start)
                counted = start
            position += 1
            yield Frame(position, offset + start, buffer[start:end], format_name, member, line, "", encoding)
        if len(buffer) - end > MAX_RECORD_SIZE:
            position += 1
            problem = f"No record ends in the next {MAX_RECORD_SIZE // 2**20} MB, the most allowed."
            yield Frame(position, offset + end, b"", format_name, member, line, problem)
            end = len(buffer)
        if line:
            line += buffer.count(b"\n", counted, end)
        buffer = buffer[end:]
        offset += end
    return position


def pack(batch: list[Frame]) -> bytes:
    """Frames as bytes that are safe to keep and to hand to another process."""
    index = [(f.position, f.offset, len(f.data), f.format, f.member, f.line, f.problem, f.file_encoding) for f in batch]
    return b"".join([orjson.dumps(index), b"\n", *[frame.data for frame in batch]])


def unpack(packed: bytes) -> list[Frame]:
    start = packed.index(b"\n") + 1
    batch = []
    for position, offset, size, *others in orjson.loads(packed[:start]):
        data = packed[start : start + size]
        batch.append(Frame(position, offset, data, *others))
        start += size
    return batch
