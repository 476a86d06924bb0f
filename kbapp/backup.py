"""A backup is one ZIP: a pg_dump, the stored files that it names, and the secret key."""

import fcntl
import glob
import json
import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Func, TextField, Value
from psycopg.conninfo import make_conninfo

from common import bulk, stopping
from common.env import SETTINGS_FILE
from common.errors import InputError
from jobs import storage
from jobs.models import UNFINISHED, Job, JobFile, Upload
from kbapp import home, installation
from kbapp.services import postgres

MANIFEST, DATABASE, FILES = "kbapp-backup.json", "database.dump", "files/"
# What comes before the path in a key: the root of the installation that wrote it.
KEY_ROOT = f"^.*?(?=(?:{storage.JOBS}|{storage.UPLOADS})/)"

Say = Callable[[str], object]


def write(target: Path) -> tuple[Path, list[str]]:
    """Returns where the backup is, and the keys of any files that storage has lost.

    Safe while kbapp runs: the dump and the list of files come from one snapshot.
    """
    _refuse_to_replace_another_installations(target)
    with _draft_of(target) as out:
        with ZipFile(out, "w") as archive:
            absent = [key for key in _write_database(archive) if not _write_file(archive, key)]
            if SETTINGS_FILE.exists():
                archive.write(SETTINGS_FILE, SETTINGS_FILE.name)
        out.flush()
        os.fsync(out.fileno())
        lost = sorted(_recorded_keys().intersection(absent))  # The others were purged meanwhile.
        if lost and target.exists():  # The earlier backup may have the only copy of them.
            target = target.with_stem(f"{target.stem}-incomplete")
        return Path(out.name).replace(target), lost


def _refuse_to_replace_another_installations(target: Path) -> None:
    with suppress(FileNotFoundError, BadZipFile, KeyError), ZipFile(target) as earlier:
        if json.loads(earlier.read(MANIFEST))["secret_key"] != settings.SECRET_KEY:
            raise InputError(
                f"{target} is a backup of another installation than the one in {installation.place()}: their secret "
                "keys differ. Check KBAPP_HOME, or choose another name."
            )


@contextmanager
def _draft_of(target: Path) -> Iterator[BinaryIO]:
    """A temporary file, locked so that other backups can tell it from one that a killed backup left."""
    for other in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
        with suppress(OSError), other.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if other.stat().st_size:  # An empty one may be about to be locked.
                other.unlink()
    draft = target.with_name(f".{target.name}.{uuid4().hex}.part")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as out:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(out, fcntl.LOCK_EX)
            yield out
    finally:
        draft.unlink(missing_ok=True)


def _recorded_keys() -> set[str]:
    kept = JobFile.objects.filter(job__files_expired_at=None)
    return {*kept.values_list("key", flat=True), *Upload.objects.values_list("key", flat=True)}


@transaction.atomic
def _write_database(archive: ZipFile) -> list[str]:
    bulk.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    [(snapshot,)] = bulk.fetch("SELECT pg_export_snapshot()")
    migrations = sorted(MigrationRecorder(connection).applied_migrations())
    archive.writestr(MANIFEST, json.dumps({"secret_key": settings.SECRET_KEY, "migrations": migrations}))
    options = ["--format=custom", "--compress=1", f"--snapshot={snapshot}"]
    with (
        _client("pg_dump", options, stdout=subprocess.PIPE) as dump,
        archive.open(DATABASE, "w", force_zip64=True) as member,
    ):
        assert dump.stdout
        shutil.copyfileobj(dump.stdout, member, storage.CHUNK)
    if dump.returncode:
        raise CommandError("pg_dump failed, so no backup was made.")
    keys = _recorded_keys()
    for job_id in Job.objects.filter(status__in=UNFINISHED).values_list("pk", flat=True):
        keys.update(storage.keys(storage.folder_of(job_id)))
    return sorted(keys)


def _write_file(archive: ZipFile, key: str) -> bool:
    if not storage.backend().exists(key):
        return False
    with archive.open(FILES + key, "w", force_zip64=True) as member:
        member.writelines(storage.backend().chunks(key))
    return True


def open_checked(source: Path) -> ZipFile:
    try:
        archive = ZipFile(source)
        manifest = json.loads(archive.read(MANIFEST))
        damaged = archive.testzip()
    except (BadZipFile, KeyError):
        raise CommandError(f"{source} is not a kbapp backup, or is cut short.") from None
    if damaged:
        raise CommandError(f"{source} is damaged, at {damaged}.")
    if set(map(tuple, manifest["migrations"])) - MigrationLoader(None).disk_migrations.keys():
        raise CommandError(f"{source} was made by a newer kbapp. Upgrade, then restore it.")
    if os.environ.get("KBAPP_SECRET_KEY", manifest["secret_key"]) != manifest["secret_key"]:
        raise CommandError(f"KBAPP_SECRET_KEY differs from the backup's, which is in its {MANIFEST}. Use that one.")
    return archive


def restore(archive: ZipFile, say: Say) -> None:
    """The database goes last and in one transaction, so that an interrupted restore can simply be run again."""
    if connection.introspection.table_names():
        raise CommandError("There is already a database here. Restore with KBAPP_HOME set to an empty folder.")
    for name in archive.namelist():
        if name.startswith(FILES):
            draft = home.SCRATCH / uuid4().hex
            with archive.open(name) as member, draft.open("wb") as out:
                shutil.copyfileobj(member, out, storage.CHUNK)
            storage.backend().put(draft, storage.own(re.sub(KEY_ROOT, "", name)))
            draft.unlink(missing_ok=True)
    home.SECRET_KEY.unlink()
    home.write_secret_key(json.loads(archive.read(MANIFEST))["secret_key"])
    if SETTINGS_FILE.name in archive.namelist():
        # Not put to use, since it may point at the old installation's database or bucket.
        kept = SETTINGS_FILE.with_suffix(".env.old")
        kept.touch(mode=0o600)
        kept.write_bytes(archive.read(SETTINGS_FILE.name))
        say(f"The old settings are in {kept}. Copy those that still apply to {SETTINGS_FILE.name}.")
    with archive.open(DATABASE) as dump:
        _restore_database(dump)
    bulk.execute("ANALYZE")


def _restore_database(dump: IO[bytes]) -> None:
    options = ["--single-transaction", "--no-owner", "--no-privileges", "--no-comments"]
    with _client("pg_restore", options, stdin=subprocess.PIPE) as loader:
        assert loader.stdin
        shutil.copyfileobj(dump, loader.stdin, storage.CHUNK)
        with stopping.put_off():  # Once it commits, the keys must be rewritten to this installation's root.
            loader.stdin.close()
            if loader.wait():
                raise CommandError("pg_restore failed, so the database is still empty.")
            own_key = Func(
                "key", Value(KEY_ROOT), Value(storage.own("")), function="regexp_replace", output_field=TextField()
            )
            for model in (JobFile, Upload):
                model.objects.update(key=own_key)


def _client(
    program: str, options: list[str], stdin: int | None = None, stdout: int | None = None
) -> subprocess.Popen[bytes]:
    path = postgres.programs() / program if settings.PRIVATE_POSTGRES else shutil.which(program)
    if not path:
        raise CommandError(f"{program} is not installed. It comes with PostgreSQL's client programs.")
    # Every parameter of our own connection: Django's dbshell leaves some out, and could reach another server.
    address = {
        name: value for name, value in connection.get_connection_params().items() if isinstance(value, str | int)
    }
    secrets = {"PGPASSWORD": str(address.pop("password"))} if "password" in address else {}
    command = [path, *options, "--dbname", make_conninfo("", **address)]
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, env={**os.environ, **secrets})
