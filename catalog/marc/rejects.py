"""Records as they came: as text to look at, and in a file that can be corrected and loaded again."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO

from catalog.marc import marcxml
from catalog.marc.formats import FORMATS
from catalog.marc.framing import Frame
from catalog.marc.stored import RECORD_END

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


def write_frames(frames: Iterable[Frame], out: IO[bytes]) -> str:
    """Write the frames and return the file's extension: "zip" when they are in several formats."""
    with ExitStack() as stack:
        files: dict[str, IO[bytes]] = {}
        for frame in frames:
            if not frame.data:
                continue
            if frame.format not in files:
                files[frame.format] = stack.enter_context(tempfile.TemporaryFile())
                files[frame.format].write(FORMATS[frame.format].header)
            files[frame.format].write(_standing_alone(frame))
        for name, file in files.items():
            file.write(FORMATS[name].footer)
            file.seek(0)
        if len(files) > 1:
            _write_zip(files, out)
            return "zip"
        for file in files.values():
            shutil.copyfileobj(file, out)
        return FORMATS[next(iter(files), "marc")].extension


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


def _write_zip(files: dict[str, IO[bytes]], out: IO[bytes]) -> None:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in files.items():
            with archive.open(f"records.{FORMATS[name].extension}", "w", force_zip64=True) as entry:
                shutil.copyfileobj(file, entry)
