import os
import re
import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

from transfers.errors import TransferError
from transfers.remote import CHUNK, Remote, RemoteFile

# As in vendor.example/lists or ftp.vendor.example, but not titles.txt.
_HOST = re.compile(r"(?:[\w@-]+\.)+[a-z]{2,}(?=/)|(?:[\w.-]+@|www\.|s?ftps?\.)[\w.-]+\.[a-z]{2,}$", re.IGNORECASE)


def address(typed: str, roots: Sequence[Path]) -> str:
    """The address of a path, which if it is relative lies in the first root. A {date} in it is kept."""
    host = _HOST.match(typed)
    if host and not os.path.exists(roots[0] / host[0]):  # noqa: PTH110 (Path.exists raises for a long name)
        raise TransferError(f"{host[0]} looks like a server. Begin the address with https://, sftp:// or the like.")
    return f"file://{quote(str(roots[0] / typed), safe='/{}:%')}"


def is_inside(path: Path, roots: Sequence[Path]) -> bool:
    return any(path.resolve().is_relative_to(root.resolve()) for root in roots)


def check(path: Path, roots: Sequence[Path]) -> None:
    if not is_inside(path, roots):
        raise TransferError(f"The folder must lie in {' or '.join(map(str, roots))}.")


class Folder(Remote):
    def open(self) -> None:
        self.folder = Path(self.path)
        check(self.folder, self.location.roots)
        if self.folder.is_file():
            self.folder, self.only = self.folder.parent, self.folder.name

    def _list(self) -> Iterator[RemoteFile]:
        for path in self.folder.iterdir():
            if path.is_file() and is_inside(path, self.location.roots):
                with suppress(FileNotFoundError):  # Renamed since it was listed.
                    yield self._stat(path.name)

    def _stat(self, name: str) -> RemoteFile:
        found = (self.folder / name).stat()
        # A copy may keep the size and time of the file that it replaces, but not its ctime.
        return RemoteFile(name, found.st_size, datetime.fromtimestamp(found.st_mtime, UTC), str(found.st_ctime_ns))

    def _read(self, file: RemoteFile) -> Generator[bytes, None, None]:
        check(path := self.folder / file.name, self.location.roots)
        with path.open("rb") as source:
            while chunk := source.read(CHUNK):
                yield chunk

    def _is_unchanged(self, file: RemoteFile) -> bool:
        return self._stat(file.name) == file

    def _put(self, source: BinaryIO, size: int, name: str) -> None:
        with self._draft(name) as draft:
            check(path := self.folder / draft, self.location.roots)
            with path.open("wb") as out:
                shutil.copyfileobj(source, out, CHUNK)
                out.flush()
                os.fsync(out.fileno())
            path.replace(self.folder / name)
        # The rename must outlast a power cut too, since the caller now counts the file as delivered.
        descriptor = os.open(self.folder, os.O_RDONLY)
        with suppress(OSError):  # Some network file systems cannot sync a folder.
            os.fsync(descriptor)
        os.close(descriptor)

    def _remove(self, name: str) -> None:
        (self.folder / name).unlink()
