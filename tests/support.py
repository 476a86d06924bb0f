"""Helpers that tests import."""

import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from django.db import connection
from django.db.models.functions import Now
from django.test import Client

from jobs import dispatch, runner, storage
from jobs.models import Part
from kbapp import home

ROOT = Path(__file__).parent.parent
PASSWORD = "correct horse battery"


def work_off(job=None):
    """Run parts until none is left, without waiting out any postponement."""
    for _ in range(10_000):
        if not dispatch.due().exists():
            Part.objects.filter(state=Part.State.PENDING).update(due_at=Now())
        part = dispatch.due().first()
        if part is None:
            break
        runner.work(part.pk)
    else:
        raise AssertionError("The jobs never ended.")
    if job:
        job.refresh_from_db()
    return job


def signed_in_client(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def files_of(job):
    """The job's downloads, as {name: bytes}."""
    return {file.name: b"".join(storage.backend().chunks(file.key)) for file in job.downloads}


def empty_database():
    # DELETE is far quicker than TRUNCATE on tables this small. The replica role skips foreign key checks.
    connection.close_if_unusable_or_obsolete()
    tables = [name for name in connection.introspection.table_names() if name != "django_migrations"]
    deletes = "".join(f'DELETE FROM "{name}";' for name in tables)
    with connection.cursor() as cursor:
        cursor.execute(f"SET session_replication_role = replica; {deletes} RESET ALL")
        # Scans walk ranges of ids, so a test with tiny batches would crawl through every earlier test's.
        cursor.execute("SELECT setval(pg_get_serial_sequence('catalog_record', 'id'), 1, false)")
    shutil.rmtree(home.FILES)
    home.create()


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def started(command, stop=signal.SIGTERM, **options):
    """A program in the background. The test fails if one signal does not end it."""
    with subprocess.Popen([*map(str, command)], **{"cwd": ROOT, **options}) as process:
        try:
            yield process
        finally:
            process.send_signal(stop)
            try:
                process.wait(60)
            finally:
                process.kill()


def running(*arguments, **options):
    """A kbapp command in the background."""
    return started([sys.executable, "-m", "kbapp", *arguments], **options)
