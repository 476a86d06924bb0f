"""Open a plain, gzip or zip file by what it holds, whatever it is called.

for member in members(path):
    data = member.stream.read(65536)
"""

import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from common.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
# What unpacking a damaged file raises. OSError is gzip's and bzip2's, and ValueError a mangled name's.
DAMAGE = (EOFError, OSError, ValueError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)
MAX_MEMBERS = 10_000
MAX_UNPACKED_BYTES = 50 * 2**30
# Library data packs 5 to 40 times smaller; a decompression bomb, about 1,000 times.
MAX_RATIO = 200
ALWAYS_ALLOWED_BYTES = 32 * 2**20

_FOR_READING = re.compile(r"(?:^|/)_?read[-_ ]?me[^/]*$|\.(?:pdf|docx?|rtf|html?|md)$", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    name: str  # its name in a zip file; empty for a plain or gzip file
    stream: BinaryIO  # unpacked; can be rewound with seek(0)
    fraction_read: Callable[[], float]  # of the whole file, for progress


def members(path: Path) -> Iterator[Member]:
    """Yield the files that `path` holds, in order. Each is closed when the next is asked for.

    Both this and reading a stream raise InputError for a damaged archive or a bomb.
    """
    size = max(path.stat().st_size, 1)
    with path.open("rb") as packed:

        def member(name: str, stream: BinaryIO) -> Member:
            return Member(name, stream, lambda: packed.tell() / size)

        magic = packed.read(4)
        packed.seek(0)
        if magic.startswith(GZIP_MAGIC):
            with _checked(gzip.GzipFile(fileobj=packed), packed) as stream:
                yield member("", stream)
        elif magic in ZIP_MAGICS:
            with open_zip(packed) as archive:
                for entry in _documents(archive):
                    with _naming_damage():
                        unpacked = archive.open(entry)
                    with _checked(unpacked, packed) as stream:
                        yield member(entry.filename, stream)
        else:
            yield member("", packed)


def open_zip(packed: BinaryIO) -> zipfile.ZipFile:
    """Open a zip file, having checked its declared sizes, which zipfile never reads past."""
    with _naming_damage():
        archive = zipfile.ZipFile(packed)
    entries = archive.infolist()
    if len(entries) > MAX_MEMBERS:
        raise InputError(f"The zip file holds more than {MAX_MEMBERS:,} files.")
    if any(entry.flag_bits & 1 for entry in entries):
        raise InputError("The zip file is protected by a password. Unpack it first.")
    _refuse_bomb(sum(entry.file_size for entry in entries), packed.seek(0, io.SEEK_END))
    return archive


def _documents(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    """The data files: not folders, macOS and Windows metadata, or a read-me."""
    entries = [
        entry
        for entry in archive.infolist()
        if not entry.is_dir()
        and not entry.filename.startswith("__MACOSX/")
        and PurePosixPath(entry.filename).name not in (".DS_Store", "Thumbs.db", "desktop.ini")
    ]
    if not entries:
        raise InputError("The zip file is empty.")
    return [entry for entry in entries if not _FOR_READING.search(entry.filename)] or entries


def _refuse_bomb(unpacked: int, packed: int) -> None:
    if unpacked > MAX_UNPACKED_BYTES:
        raise InputError(f"The file unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB.")
    if unpacked > ALWAYS_ALLOWED_BYTES + packed * MAX_RATIO:
        raise InputError(f"The file unpacks to more than {MAX_RATIO} times its size, which real data does not.")


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise InputError("The zip file is packed in an unusual way. Unpack it first.") from error
    except DAMAGE as error:
        raise InputError("The compressed file is cut short or damaged. Download or copy it again.") from error


def _checked(unpacked: Any, packed: BinaryIO) -> io.BufferedReader:
    return io.BufferedReader(_CheckedStream(unpacked, packed), buffer_size=2**18)


class _CheckedStream(io.RawIOBase):
    """Checks for a decompression bomb while reading, since gzip declares no size in advance."""

    def __init__(self, unpacked: BinaryIO, packed: BinaryIO) -> None:
        self._unpacked = unpacked
        self._packed = packed

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _naming_damage():
            return self._unpacked.seek(offset, whence)

    def tell(self) -> int:
        return self._unpacked.tell()

    def readinto(self, buffer: Any) -> int:
        with _naming_damage():
            data = self._unpacked.read(len(buffer))
        _refuse_bomb(self._unpacked.tell(), self._packed.tell())
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._unpacked.close()
        super().close()
