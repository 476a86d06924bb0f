"""Checking sources, and one large file against curl and OpenSSH's sftp. The servers are on loopback.

SFTP signs in as the present user, or as BENCH_SSH_USER.
"""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import API, Bench, Measured, Skip, benchmark, checked
from common.api import valid
from imports.sources import forms
from imports.sources.jobs import FetchSource
from imports.sources.models import Source, State
from jobs import storage
from jobs.models import Job
from jobs.waiting import wait
from kbapp.web import is_listening
from transfers import keys

LISTS, TITLES = 200, 200
# At the default size, the large file has 2 GB.
BYTES_A_ROW = 2148


@benchmark
def sources_unchanged(bench: Bench) -> None:
    count = max(min(LISTS, bench.size // 1000), 2)
    with _served_folder() as folder, _web_server(folder) as url:
        sources = []
        for number in range(count):
            rows = "".join(f"Journal {number}.{row}\tj{row}\n" for row in range(TITLES))
            _deliver(folder / f"{number}.txt", f"publication_title\ttitle_id\n{rows}".encode())
            sources.append(_add(f"{url}/{number}.txt", provider="Sources", package=f"{folder.name} {number}"))
        _check_all(bench, loaded=1)
        loads = Job.objects.filter(kind="load_kbart").count()
        with bench.measure() as measured:
            _check_all(bench, unchanged=1)
        if Job.objects.filter(kind="load_kbart").count() != loads:
            raise RuntimeError("An unchanged list was loaded again.")
        bench.report("Check unchanged title lists", API, count, measured, seconds_at_most=30)
        for source in sources:
            forms.delete(source, None)


def _check_all(bench: Bench, **expected: int) -> None:
    with bench.api() as client:
        ids = client.post("/api/sources/fetch").raise_for_status().json()
    for job in Job.objects.filter(pk__in=ids).order_by("-pk"):
        checked(job, total=1, **expected)


@benchmark
def source_large_file(bench: Bench) -> None:
    with _served_folder() as folder:
        large, copy = folder / "large.mrc", bench.folder / "copy"
        megabytes = max(bench.size * BYTES_A_ROW // 2**20, 1)
        _deliver(large, os.urandom(2**20), times=megabytes)
        with _web_server(folder) as url:
            baseline = _time(bench, copy, "curl", "-sSf", "--noproxy", "*", "-o", copy, f"{url}/{large.name}")
            measured = _fetch(bench, _add(f"{url}/{large.name}", profile="create-or-update"), large)
            bench.report("Fetch a file over HTTP (MB)", API, megabytes, measured, baseline=baseline, time_at_most=1.5)
        port, user = _free_port(), os.environ.get("BENCH_SSH_USER") or getpass.getuser()
        given = {"username": user, "make_key": True, "profile": "create-or-update"}
        if not (sshd := shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")):
            raise Skip("OpenSSH's sshd is not on the PATH, so SFTP was not timed")
        source = _add(f"sftp://127.0.0.1:{port}{large}", **given)
        (key := folder / "key").write_text(source.server.credentials.private_key)
        key.chmod(0o600)
        with _ssh_server(sshd, folder, port, source.server.public_key):
            options = [
                f"-oUserKnownHostsFile={folder}/known",
                "-oStrictHostKeyChecking=accept-new",
                "-oIdentitiesOnly=yes",
            ]
            remote = f"{user}@127.0.0.1:{large}"
            baseline = _time(bench, copy, "sftp", "-qF", os.devnull, *options, "-i", key, "-P", port, remote, copy)
            bench.report("Fetch a file over SFTP (MB)", API, megabytes, _fetch(bench, source, large), baseline=baseline)


def _fetch(bench: Bench, source: Source, path: Path) -> Measured:
    """Behind a failed file, so that it arrives and is not loaded."""
    source.arrivals.create(name="earlier", state=State.FAILED)
    with bench.measure() as measured:
        job = wait(FetchSource.start(source, bench.admin))
    upload = checked(job, held=1) and source.arrivals.get(name=path.name).upload
    if not upload or upload.size != path.stat().st_size:
        raise RuntimeError("The file did not arrive whole.")
    forms.delete(source, None)
    storage.remove(upload.key)
    upload.delete()
    return measured


def _time(bench: Bench, output: Path, *command: object) -> float:
    with bench.measure() as measured:
        subprocess.run([*map(str, command)], check=True, stdout=subprocess.DEVNULL)
    output.unlink()
    return measured.seconds


def _add(url: str, **fields: Any) -> Source:
    given = {"name": f"Source {time.time_ns()}", "url": url, "cron": "", **fields}
    return valid(forms.SourceForm.with_changes(given, None, None)).save()


def _deliver(path: Path, content: bytes, times: int = 1) -> None:
    """Dated yesterday, since a fetch waits to see whether a new file is still being written."""
    with path.open("wb") as out:
        out.writelines([content] * times)
        os.fsync(out.fileno())
    os.utime(path, (then := time.time() - 24 * 3600, then))


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def _served_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kbapp-served-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@contextmanager
def _listening(port: int, *command: object, **options: Any) -> Iterator[None]:
    with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, **options) as server:
        try:
            while not is_listening(port):
                if server.poll() is not None:
                    raise RuntimeError(f"{command[0]} did not start.")
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


@contextmanager
def _web_server(folder: Path) -> Iterator[str]:
    port = _free_port()
    command = (sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", folder, port)
    with _listening(port, *command, stderr=subprocess.DEVNULL):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def _ssh_server(sshd: str, folder: Path, port: int, public_key: str) -> Iterator[None]:
    (host_key := folder / "host_key").write_text(keys.new_pair()[0])
    host_key.chmod(0o600)
    (folder / "authorized").write_text(public_key)
    (folder / "sshd.conf").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {host_key}\nAuthorizedKeysFile {folder}/authorized\nPidFile none\n"
        "StrictModes no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nDisableForwarding yes\n"
        "Subsystem sftp internal-sftp\nForceCommand internal-sftp -R\nLogLevel FATAL\n"
    )
    with _listening(port, sshd, "-De", "-f", folder / "sshd.conf"):
        yield
