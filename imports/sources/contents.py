"""Downloading a file, and the first look at what it holds."""

import hashlib
import os
import re
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

from accounts.models import User
from common import archives
from common.errors import InputError
from common.text import storable
from jobs import storage
from jobs.models import Upload
from jobs.run import Run
from transfers import Remote, RemoteFile
from transfers.remote import CHUNK

# Handing a smaller chunk to a thread costs more than hashing it.
LEAST_FOR_A_THREAD = 2**17
SYNC_BYTES = 2**25
_WEB_PAGE = re.compile(
    rb"(?:<\?xml[^>]*+>\s*+)?(?:<!--.*?-->\s*+)*+<(?:!doctype html|html|head|body|form)\b", re.I | re.S
)


class RefusedError(InputError):
    """What came is not data."""


@dataclass
class Download:
    name: str
    path: Path
    # Equal for equal content, however it was packed.
    digest: str
    is_harvested_deletes: bool = False

    def store(self, owner: User | None) -> Upload:
        """Returns an unsaved row, for the caller to save in its step. The purge removes a file that has no row."""
        size = self.path.stat().st_size
        key, _ = storage.put(self.path, storage.own(storage.UPLOADS), self.digest)
        return Upload(name=self.name, key=key, size=size, user=owner)


class _Spool:
    """Writes a file while one thread hashes it and another syncs it, so that neither adds to the transfer's time."""

    def __init__(self, out: BinaryIO, threads: Executor) -> None:
        self._out, self._threads = out, threads
        self._hash, self._synced_to = hashlib.sha256(), 0
        self._syncing: Future[None] = threads.submit(lambda: None)

    def write(self, chunk: bytes) -> None:
        if len(chunk) < LEAST_FOR_A_THREAD:
            self._hash.update(chunk)
            self._out.write(chunk)
        else:
            hashing = self._threads.submit(self._hash.update, chunk)
            self._out.write(chunk)
            hashing.result()
        if self._out.tell() > self._synced_to + SYNC_BYTES and self._syncing.done():
            self._syncing.result()
            self._synced_to, self._syncing = self._out.tell(), self._threads.submit(os.fsync, self._out)

    def finish(self) -> str:
        """Returns the digest. It waits for the last fsync, since the kernel reports a write error only once."""
        self._syncing.result()
        return self._hash.hexdigest()


def download(run: Run[Any], remote: Remote, file: RemoteFile) -> Download:
    name, path = storable(file.name), run.folder / uuid4().hex
    run.progress(0, file.size or 0, f"Fetching {name}")
    with path.open("wb") as out, ThreadPoolExecutor(2) as threads:
        spool = _Spool(out, threads)

        def write(chunk: bytes) -> None:
            spool.write(chunk)
            run.progress(out.tell())

        remote.get(file, write)
        digest = spool.finish()
    try:
        return Download(name, path, _look_inside(path) or digest)
    except InputError as error:
        raise RefusedError(f"{name} was not loaded. {error}") from None


def _look_inside(path: Path) -> str:
    """Raises unless it may be data. For an archive, whose bytes hold a timestamp, returns its contents' digest."""
    with path.open("rb") as file:
        is_packed = file.read(4).startswith((archives.GZIP_MAGIC, *archives.ZIP_MAGICS))
    digest, starts = hashlib.sha256(), []
    for member in archives.members(path):
        chunk = member.stream.read(CHUNK)
        starts.append(chunk[:4096].removeprefix(b"\xef\xbb\xbf").strip())
        while is_packed and chunk:
            digest.update(chunk)
            chunk = member.stream.read(CHUNK)
    if not any(starts):
        raise InputError("It is empty.")
    if all(map(is_web_page, starts)):
        raise InputError("It is a web page, such as one for signing in. Check the address and the password or token.")
    return digest.hexdigest() if is_packed else ""


def is_web_page(start: bytes) -> bool:
    return bool(_WEB_PAGE.match(start.lstrip()))
