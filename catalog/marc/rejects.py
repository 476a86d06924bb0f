"""Records as they came: as text to look at, and in a file that can be corrected and loaded again."""

import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

from catalog.marc import marcxml
from catalog.marc.formats import FORMATS
from catalog.marc.framing import Frame
from catalog.marc.stored import RECORD_END

FRAMES_IN_A_PIECE = 100

_VISIBLE = str.maketrans({"\x1f": "$", "\x1e": "\n", "\x1d": None, "\x00": None})
_MARKUP = re.compile(r'<[^<>]*>|"(?:leader|fields|subfields|ind[12])":|[{}\[\]"]')


def as_text(frame: Frame) -> str:
    """Whatever the frame holds, with a line for each field of ISO 2709."""
    return frame.data.decode(errors="replace").translate(_VISIBLE)


def excerpt(frame: Frame, length: int) -> str:
    """The first text of a record that cannot be read, by which a person may yet know it."""
    text = as_text(frame)
    if frame.format == "marc":
        text = text.partition("\n")[2] or text  # The first line is the leader and the directory.
    elif frame.format != "mrk":
        text = _MARKUP.sub(" ", text)
    return " ".join(text.split())[:length]


class File(NamedTuple):
    extension: str
    pieces: Iterator[bytes]


def as_file(frames: Iterable[Frame]) -> File | None:
    """The frames in their own format, or in a zip file when they have several. None when all are empty."""
    frames = (frame for frame in frames if frame.data)
    if (first := next(frames, None)) is None:
        return None
    frames = chain([first], frames)
    if first.member:  # Only an archive can mix formats, and that is not known until its last frame.
        return _sorted_by_format(frames)
    file_format = FORMATS[first.format]
    records = map(_standing_alone, frames)
    body = iter(lambda: b"".join(islice(records, FRAMES_IN_A_PIECE)), b"")
    return File(file_format.extension, chain([file_format.header], body, [file_format.footer]))


def _sorted_by_format(frames: Iterable[Frame]) -> File:
    files: dict[str, IO[bytes]] = {}
    for frame in frames:
        if frame.format not in files:
            files[frame.format] = _scratch_file(FORMATS[frame.format].header)
        files[frame.format].write(_standing_alone(frame))
    for name, file in files.items():
        file.write(FORMATS[name].footer)
    if len(files) == 1:
        return File(FORMATS[name].extension, _drained(file))
    out = _scratch_file(b"")
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in files.items():
            with archive.open(f"records.{FORMATS[name].extension}", "w", force_zip64=True) as entry:
                entry.writelines(_drained(file))
    return File("zip", _drained(out))


def _scratch_file(start: bytes) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115 (`_drained` closes it)
    file.write(start)
    return file


def _drained(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, 2**20), b"")


def _standing_alone(frame: Frame) -> bytes:
    """The frame's bytes, with what they need so as not to run into or lean on their neighbours."""
    match frame.format:
        case "marc":
            return frame.data.removesuffix(RECORD_END) + RECORD_END
        case "marcxml":
            return marcxml.with_declarations(frame.data) + b"\n"
        case "mrk":
            return frame.data.rstrip(b"\r\n") + b"\r\n\r\n"
        case _:
            return frame.data + b"\n"
