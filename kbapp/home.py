"""What lies where in the data folder."""

import hashlib
import os
import pwd
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.management import CommandError

from common.env import HOME

FILES = HOME / "files"
SCRATCH = HOME / "tmp"
LOGS = HOME / "logs"
POSTGRES = HOME / "postgres"
SECRET_KEY = HOME / "secret.key"
# Outside POSTGRES, so that it is still there when that folder is not.
HAD_DATABASE = HOME / "postgres.created"

# Socket paths are limited to about 100 bytes, which a data folder's own path may exceed.
SOCKETS = Path("/tmp") / f"kbapp-{hashlib.sha256(bytes(HOME)).hexdigest()[:16]}"


def create() -> None:
    HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    for folder in (FILES, SCRATCH, LOGS):
        folder.mkdir(mode=0o700, exist_ok=True)
    if not SECRET_KEY.exists():
        with suppress(FileExistsError):  # Another command got there first, and its key stands.
            write_secret_key(secrets.token_urlsafe(50))


def refuse_other_users() -> None:
    """Only the data folder's owner may run commands. Root's files could not be read or purged by the owner."""
    for path in (SECRET_KEY, HOME, *HOME.parents):
        try:
            owner = path.stat().st_uid
        except PermissionError:
            continue  # A folder above it is closed to us, and has the same owner.
        except OSError:
            return
        if owner != os.geteuid():
            name = user_name(owner)
            raise CommandError(f"{HOME} belongs to the user {name}. Run kbapp as that user, as with `sudo -u {name}`.")
        return


def user_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"#{uid}"


def has_database() -> bool:
    return (POSTGRES / "PG_VERSION").exists()


def has_files() -> bool:
    return any(path.is_file() for path in FILES.rglob("*"))


def refuse_if_database_is_lost() -> None:
    """Never create a second database: it would look like the library's, and the purge would remove all files."""
    if not has_database() and (HAD_DATABASE.exists() or os.path.lexists(POSTGRES) or has_files()):
        raise CommandError(
            f"The database is missing from {POSTGRES}. Nothing was changed. Mount its volume, or set DATABASE_URL "
            "if it is on another server. If it is lost, restore a backup with KBAPP_HOME set to an empty folder."
        )


def write_secret_key(key: str) -> None:
    """Write the key atomically, and never replace an existing one."""
    with tempfile.NamedTemporaryFile("w", dir=HOME) as draft:
        draft.write(key)
        draft.flush()
        os.fsync(draft.fileno())
        SECRET_KEY.hardlink_to(draft.name)
