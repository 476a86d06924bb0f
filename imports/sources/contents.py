"""Downloading a file, and the first look at what it holds."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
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


def download(run: Run[Any], remote: Remote, file: RemoteFile) -> Download:
    name, path, digest = storable(file.name), run.folder / uuid4().hex, hashlib.sha256()
    run.progress(0, file.size or 0, f"Fetching {name}")
    with path.open("wb") as out:

        def write(chunk: bytes) -> None:
            out.write(chunk)
            digest.update(chunk)
            run.progress(out.tell())

        remote.get(file, write)
    try:
        return Download(name, path, _look_inside(path) or digest.hexdigest())
    except InputError as error:
        raise RefusedError(f"{name} was not loaded. {error}") from None


def _look_inside(path: Path) -> str:
    """Raises unless it may be data. Returns the digest of an archive's contents, since its own bytes hold a time."""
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
