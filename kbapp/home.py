"""What lies where in the data folder."""

import hashlib
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from common.env import HOME

FILES = HOME / "files"
SCRATCH = HOME / "tmp"
LOGS = HOME / "logs"
POSTGRES = HOME / "postgres"
SECRET_KEY = HOME / "secret.key"

# Socket paths are limited to about 100 bytes, which a data folder's own path may exceed.
SOCKETS = Path("/tmp") / f"kbapp-{hashlib.sha256(bytes(HOME)).hexdigest()[:16]}"


def create() -> None:
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (FILES, SCRATCH, LOGS):
        folder.mkdir(mode=0o700, exist_ok=True)
    if not SECRET_KEY.exists():
        with suppress(FileExistsError):  # Another command got there first, and its key stands.
            write_secret_key(secrets.token_urlsafe(50))


def write_secret_key(key: str) -> None:
    """Whole or not at all, and never over another."""
    with tempfile.NamedTemporaryFile("w", dir=HOME) as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
        SECRET_KEY.hardlink_to(draft.name)
