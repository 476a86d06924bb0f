"""Cut a file of any MARC format into records without parsing them, in constant memory."""

import codecs
import re
from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

import orjson
from msgspec import Struct

from catalog.marc import iso2709, marcjson, marcxml, mrk
from common.archives import Member, members
from common.errors import InputError

CHUNK_SIZE = 2**20
MAX_RECORD_SIZE = 10 * 2**20
NOT_MARC = "holds no MARC records in ISO 2709 (.mrc), MARCXML, MARC-in-JSON or .mrk form."

_SPANS = {"marc": iso2709.spans, "marcxml": marcxml.spans, "json": marcjson.spans, "mrk": mrk.spans}
_ISO_2709 = re.compile(rb"\d{9}\x1e")
_MRK = re.compile(rb"(?:^|[\r\n])[ \t]*+=(?:LDR|00\d) ", re.IGNORECASE)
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


def frames(path: Path, start: int = 0, progress: Callable[[float], object] | None = None) -> Iterator[Frame]:
    """Yield the file's frames after the first `start`, telling `progress` the fraction read.

    Raises InputError, possibly part-way, when the file as a whole must be refused.
    """
    return islice(_frames(path, progress), start, None)


def _frames(path: Path, progress: Callable[[float], object] | None) -> Iterator[Frame]:
    position = 0
    found_records = False
    for member in members(path):
        before = position
        chunks = _chunks(member, progress)
        first = next(chunks, b"")
        if format_name := _recognise(first):
            position = yield from _cut(chain([first], chunks), format_name, member.name, position)
        if position > before:
            found_records = True
        elif member.name:
            position += 1
            yield Frame(position, 0, b"", "marc", member.name, 0, f"{member.name} {NOT_MARC}")
    if not found_records:
        raise InputError(f"The file {NOT_MARC}")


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
    if text.startswith(b"<"):
        return "marcxml"
    if text.startswith((b"{", b"[")) and b'"fields"' in text:
        return "json"
    if text.startswith(b"=") and _MRK.search(text):
        return "mrk"
    if _ISO_2709.search(text):
        return "marc"
    return "mrk" if _MRK.search(text) else None


def _cut(chunks: Iterator[bytes], format_name: str, member: str, position: int) -> Generator[Frame, None, int]:
    """Returns the position of the last frame."""
    spans = _SPANS[format_name]
    buffer = b""
    offset = 0
    line = 0 if format_name == "marc" else 1
    for chunk in chain(filter(None, chunks), [b""]):
        buffer += chunk
        counted = end = 0
        for start, end in spans(buffer, not chunk):
            if line:
                line += buffer.count(b"\n", counted, start)
                counted = start
            position += 1
            yield Frame(position, offset + start, buffer[start:end], format_name, member, line)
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
    index = [(f.position, f.offset, len(f.data), f.format, f.member, f.line, f.problem) for f in batch]
    return b"".join([orjson.dumps(index), b"\n", *[frame.data for frame in batch]])


def unpack(packed: bytes) -> list[Frame]:
    start = packed.index(b"\n") + 1
    batch = []
    for position, offset, size, format_name, member, line, problem in orjson.loads(packed[:start]):
        data = packed[start : start + size]
        batch.append(Frame(position, offset, data, format_name, member, line, problem))
        start += size
    return batch
