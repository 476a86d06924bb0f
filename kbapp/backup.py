"""A backup is one ZIP: a pg_dump, the stored files that it names, and the secret key."""

import json
import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import IO
from uuid import uuid4
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.backends.postgresql.client import DatabaseClient
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from common import bulk
from common.env import SETTINGS_FILE
from jobs import storage
from jobs.models import UNFINISHED, Job, JobFile, Upload
from kbapp import home
from kbapp.services import postgres

MANIFEST, DATABASE, FILES = "kbapp-backup.json", "database.dump", "files/"

Say = Callable[[str], object]


def write(target: Path, warn: Say) -> None:
    """Safe while kbapp runs: the dump and the list of files come from one snapshot."""
    draft = target.with_name(f".{target.name}.part")
    try:
        draft.touch(mode=0o600)
        with draft.open("wb") as out:
            with ZipFile(out, "w") as archive:
                for key in _write_database(archive):
                    _write_file(archive, key, warn)
                if SETTINGS_FILE.exists():
                    archive.write(SETTINGS_FILE, SETTINGS_FILE.name)
            out.flush()
            os.fsync(out.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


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
    keys = {*JobFile.objects.values_list("key", flat=True), *Upload.objects.values_list("key", flat=True)}
    for job_id in Job.objects.filter(status__in=UNFINISHED).values_list("pk", flat=True):
        keys.update(storage.keys(storage.folder_of(job_id)))
    return sorted(keys)


def _write_file(archive: ZipFile, key: str, warn: Say) -> None:
    if not storage.backend().exists(key):
        warn(f"{key} is no longer in storage, so the backup lacks it.")
        return
    with archive.open(FILES + key, "w", force_zip64=True) as member:
        member.writelines(storage.backend().chunks(key))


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
            storage.backend().put(draft, name.removeprefix(FILES))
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
    if loader.returncode:
        raise CommandError("pg_restore failed, so the database is still empty.")


def _client(
    program: str, options: list[str], stdin: int | None = None, stdout: int | None = None
) -> subprocess.Popen[bytes]:
    path = postgres.programs() / program if settings.PRIVATE_POSTGRES else shutil.which(program)
    if not path:
        raise CommandError(f"{program} is not installed. It comes with PostgreSQL's client programs.")
    (_, *address, database), secrets = DatabaseClient.settings_to_cmd_args_env(connection.settings_dict, [])
    command = [path, *options, *address, "--dbname", database]
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, env={**os.environ, **(secrets or {})})
