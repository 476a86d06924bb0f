import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from transfers.errors import TransferError
from transfers.remote import CHUNK, Remote, RemoteFile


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

    def _put(self, path: Path, name: str) -> None:
        check(draft := self.folder / f"{name}.part", self.location.roots)
        shutil.copyfile(path, draft)
        draft.replace(self.folder / name)

    def _remove(self, name: str) -> None:
        (self.folder / name).unlink()
