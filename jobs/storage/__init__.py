"""Job files and uploads, in a folder or a bucket. A key is never reused, so a file is never half replaced."""

import hashlib
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Protocol, cast
from uuid import uuid4

from django.core.files.storage import default_storage
from django.http import HttpRequest, HttpResponseBase

from common.errors import InputError

# Each slow download or upload holds a few of these in memory.
CHUNK = 256 * 1024
JOBS, UPLOADS = "jobs", "uploads"


class StorageError(InputError):
    """The folder or bucket refused."""


class Backend(Protocol):
    """What the two Django storages add for large files. Each raises StorageError."""

    @property
    def root(self) -> str:
        """The prefix of this installation's keys."""

    @property
    def place(self) -> str:
        """Where an operator finds its files."""

    def check(self) -> None:
        """Make sure, at the start, that it can be used."""

    def put(self, path: Path, key: str) -> None:
        """Store the file durably and whole, or not at all."""

    def local_path(self, key: str, scratch: Path) -> Path: ...

    def chunks(self, key: str) -> Iterator[bytes]: ...

    def exists(self, key: str) -> bool: ...

    def get_modified_time(self, key: str) -> datetime: ...

    def contents(self, folder: str) -> tuple[list[str], list[str]]:
        """The names of the folders and of the files in a folder, which need not exist."""

    def remove(self, key: str) -> None: ...

    def download(self, request: HttpRequest, key: str, name: str) -> HttpResponseBase: ...


def backend() -> Backend:
    return cast(Backend, default_storage)


def own(path: str) -> str:
    """The key of a path such as JOBS or UPLOADS, in this installation's part of the storage."""
    return backend().root + path


def folder_of(job_id: int) -> str:
    return own(f"{JOBS}/{job_id}")


def put(path: Path, folder: str, sha256: str = "") -> tuple[str, str]:
    """Move a local file into storage. Returns its key and its SHA-256, which is worked out unless it is given."""
    key = f"{folder}/{uuid4().hex}"
    with path.open("rb") as file, ThreadPoolExecutor(1) as thread:
        digest = thread.submit(lambda: sha256 or hashlib.file_digest(file, "sha256").hexdigest())
        backend().put(path, key)
    path.unlink(missing_ok=True)
    return key, digest.result()


def keys(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in backend().contents(folder)[1]]


def remove(key: str) -> None:
    """Leaves a file outside this installation's root, since a copy of the database may name it too."""
    if key.startswith(backend().root):
        backend().remove(key)


def remove_folder(folder: str, keep: Collection[str] = ()) -> None:
    for key in keys(folder):
        if key not in keep:
            backend().remove(key)
