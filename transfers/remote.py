"""What every protocol offers, and the checks that they share."""

import errno
import io
import ssl
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO, ClassVar
from urllib.parse import unquote

from common.text import storable
from transfers import addresses
from transfers.errors import NotFoundError, PassingError, TransferError

CHUNK = 2**20
MAX_LISTED = 50_000
# Clients write under such names, and rename the file when it is whole.
UNFINISHED = (".part", ".filepart", ".partial", ".tmp", ".crdownload")


@dataclass(frozen=True, repr=False)
class Credentials:
    # For S3, the access key's ID and its secret.
    username: str = ""
    password: str = ""
    private_key: str = ""
    # As in `X-Api-Key: abc`.
    header: str = ""


@dataclass(frozen=True)
class Location:
    url: str = field(repr=False)
    credentials: Credentials = field(default_factory=Credentials)
    # SFTP: the key that the server must have. With none, any is taken, and the caller keeps `Remote.host_key`.
    host_key: str = ""
    # S3: the address of a service other than Amazon's.
    endpoint: str = ""
    region: str = ""
    # The folders that a file:// address may lie in.
    roots: Sequence[Path] = ()
    max_bytes: int = 20 * 2**30
    # `max_seconds` limits the transfer of one file, and `timeout` each wait for the server.
    max_seconds: float = 6 * 3600
    timeout: float = 60


@dataclass(frozen=True)
class RemoteFile:
    # Only text: it is never part of a local path.
    name: str
    size: int | None = None
    modified: datetime | None = None
    # Such as an ETag.
    version: str = ""

    @property
    def stamp(self) -> str:
        """The same for as long as the content is. Empty if the server gives nothing to go by."""
        time = self.modified.timestamp() if self.modified else ""
        return storable(f"{self.size} {time} {self.version}") if time or self.version else ""


class _Watched(io.BufferedReader):
    """A local file that reports its position after each read."""

    def __init__(self, path: Path, watch: Callable[[int], None]) -> None:
        super().__init__(io.FileIO(path))
        self._watch = watch

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self._watch(self.tell())
        return data


class Remote:
    """One folder, or one web address. A protocol implements `_list`, `_read`, `_put` and `_remove`."""

    # Whether a file is listed only once it is whole.
    is_atomic: ClassVar[bool] = False
    # What its library raises, beside OSError.
    faults: ClassVar[tuple[type[Exception], ...]] = ()
    host_key = ""

    def __init__(self, location: Location) -> None:
        self.location = location
        self.parts = addresses.split(location.url)
        self.host = self.parts.hostname or ""
        self.port = self.parts.port or addresses.PORTS[self.parts.scheme] or 0
        self.path = unquote(self.parts.path)
        # Set if the address turns out to name one file.
        self.only = ""

    def open(self) -> None:
        pass

    def close(self) -> None:
        pass

    def list(self) -> Sequence[RemoteFile]:
        """The files, in no order, without hidden ones and those named as unfinished."""
        with self.explained():
            files = [*islice(self._list(), MAX_LISTED + 1)]
        if len(files) > MAX_LISTED:
            raise TransferError(f"The folder holds more than {MAX_LISTED:,} files.")
        if self.only and not (files := [file for file in files if file.name == self.only]):
            raise NotFoundError(f"There is no folder or file at {addresses.shown(self.location.url)}.")
        return [file for file in files if _is_plain(file.name) and not file.name.lower().endswith(UNFINISHED)]

    def get(self, file: RemoteFile, write: Callable[[bytes], object]) -> None:
        """Pass on the listed file's bytes. Raises unless they were all of it, and it has not changed meanwhile."""
        self._check_size(file.size or 0)
        with self.explained():
            received = self.copy(self._read(file), write)
            if not self._is_unchanged(file):
                raise PassingError(f"{file.name} changed while it was fetched, so it is still being written.")
        if file.size is not None and received != file.size:
            raise PassingError(f"The transfer of {file.name} was cut short, at {received:,} of {file.size:,} bytes.")

    def put(self, path: Path, name: str, progress: Callable[[int], object] = lambda _: None) -> None:
        """The file appears under its name only when it is whole, replacing any other.

        `progress` is told how many bytes have been read, and may raise to stop the transfer.
        """
        if not _is_plain(name):
            raise TransferError(f"{name!r} cannot be the name of a file.")
        if self.only:
            raise NotFoundError(f"There is no folder at {addresses.shown(self.location.url)}.")
        started = time.monotonic()

        def watch(position: int) -> None:
            self._check_time(started)
            progress(position)

        with _Watched(path, watch) as source, self.explained():
            self._put(source, path.stat().st_size, name)

    def remove(self, file: RemoteFile) -> None:
        with self.explained():
            self._remove(file.name)

    def mark(self, file: RemoteFile) -> str:
        """What differs between two listings of a file that is being written."""
        return f"{file.size} {file.stamp}"

    def copy(self, chunks: Generator[bytes, None, None], write: Callable[[bytes], object]) -> int:
        received, started = 0, time.monotonic()
        with closing(chunks):
            for chunk in chunks:
                self._check_size(received := received + len(chunk))
                self._check_time(started)
                write(chunk)
        return received

    @contextmanager
    def explained(self) -> Iterator[None]:
        """The cause is dropped, since a traceback would show the address."""
        faults: tuple[type[Exception], ...] = (OSError, EOFError, UnicodeError, *self.faults)
        try:
            yield
        except faults as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise TransferError("The disk is full. Free some space, then try again.") from None
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> TransferError:
        place = addresses.shown(self.location.url)
        match error:
            case ssl.SSLCertVerificationError():
                return TransferError(f"The certificate of {self.host} is not trusted: {error.verify_message}.")
            case FileNotFoundError() | NotADirectoryError():
                return NotFoundError(f"There is no folder or file at {place}.")
            case PermissionError():
                return TransferError(f"Permission was denied at {place}.")
            case TimeoutError():
                return PassingError(f"{self.host} was silent for {self.location.timeout:g} seconds.")
            case UnicodeError():
                return TransferError(f"A name or password at {place} is in an encoding that cannot be used there.")
        reason = getattr(error, "strerror", "") or str(error) or "it was closed"
        return PassingError(f"The connection to {self.host or place} failed: {self.redacted(reason)}.")

    def redacted(self, text: str) -> str:
        """A server's own words, which may repeat what it was sent."""
        if password := self.location.credentials.password:
            text = text.replace(password, "…")
        return " ".join(storable(text).split())[:200].rstrip(".")

    def _check_size(self, size: int) -> None:
        if size > self.location.max_bytes:
            raise TransferError(f"The file is larger than the limit of {self.location.max_bytes / 2**20:,.0f} MB.")

    def _check_time(self, started: float) -> None:
        if time.monotonic() > started + self.location.max_seconds:
            raise TransferError(f"The transfer passed the limit of {self.location.max_seconds / 60:g} minutes.")

    @contextmanager
    def _draft(self, name: str) -> Iterator[str]:
        """The name to write a file under. What a failure leaves is removed, or else overwritten by the next try."""
        try:
            yield (draft := f"{name}.part")
        except BaseException:
            with suppress(Exception):
                self._remove(draft)
            raise

    def _list(self) -> Iterator[RemoteFile]:
        raise NotImplementedError

    def _read(self, file: RemoteFile) -> Generator[bytes, None, None]:
        raise NotImplementedError

    def _is_unchanged(self, file: RemoteFile) -> bool:
        return True

    def _put(self, source: BinaryIO, size: int, name: str) -> None:
        raise NotImplementedError

    def _remove(self, name: str) -> None:
        raise NotImplementedError


def _is_plain(name: str) -> bool:
    """Not hidden, and not able to name another folder or end a command."""
    return bool(name) and not name.startswith(".") and not any(each in name for each in "/\r\n\0")
