"""The private PostgreSQL, run from the system's binaries."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from django.conf import settings
from django.core.management import CommandError

from common import stopping
from kbapp import home
from kbapp.services import memory, system

LOG = "postgres.log"
OLDEST_VERSION = 14
PID_FILE = home.POSTGRES / "postmaster.pid"
SOCKET = home.SOCKETS / ".s.PGSQL.5432"
# Debian, Red Hat and Homebrew all keep the server's programs off PATH.
PLACES = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql@*/bin",
    "usr/local/opt/postgresql@*/bin",
)


def installed() -> dict[int, Path]:
    """The folder of programs of each usable major version."""
    folders = [folder for place in PLACES for folder in Path("/").glob(place)]
    if initdb := shutil.which("initdb"):
        folders.append(Path(initdb).resolve().parent)
    versions = {_version(folder): folder for folder in folders if (folder / "initdb").exists()}
    return {version: folder for version, folder in versions.items() if version >= OLDEST_VERSION}


def programs() -> Path:
    """The programs that fit the data folder, or the newest for a new one."""
    versions = installed()
    if not versions:
        raise CommandError("PostgreSQL is not installed. `kbapp serve --install-missing` installs it.")
    home.refuse_if_database_is_lost()
    if not home.has_database():
        return versions[max(versions)]
    needed = int(float((home.POSTGRES / "PG_VERSION").read_text()))
    if needed not in versions:
        raise CommandError(
            f"{home.POSTGRES} was made by PostgreSQL {needed}, but this machine has {max(versions)}. Nothing was "
            f"changed. Install PostgreSQL {needed} and start again. To move to {max(versions)}, then run "
            "`kbapp backup FILE`, and `kbapp restore FILE` with KBAPP_HOME set to an empty folder."
        )
    return versions[needed]


def start() -> None:
    if not SOCKET.exists():
        stop()  # Something that tidies /tmp may have left the server beyond reach.
    # Another process's server may be recovering or shutting down.
    system.wait_until(lambda: not _postmaster() or _answers())
    if _postmaster():
        return
    folder = programs()
    _clear_leftovers()
    if not home.has_database():
        with stopping.put_off():  # Or initdb would outlive us.
            _initialise(folder)
    home.HAD_DATABASE.touch()
    options = [f"--{name}={value}" for name, value in _options().items()]
    server = _launch(folder / "postgres", home.POSTGRES, options)
    system.wait_until(lambda: _answers() or server.poll() is not None)
    if server.returncode is not None:
        raise system.failure("PostgreSQL did not start.", LOG)
    with connect() as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = 'kbapp'").rowcount:
            connection.execute("CREATE DATABASE kbapp")


def stop() -> None:
    if postmaster := _postmaster():
        system.end([postmaster], signal.SIGINT)


def _options() -> dict[str, str]:
    megabytes = memory.allowed_bytes() // 1024**2
    free_disk = shutil.disk_usage(home.POSTGRES.parent).free // 1024**2
    return {
        "listen_addresses": "",
        "unix_socket_directories": str(home.SOCKETS),
        "cluster_name": home.SOCKETS.name,
        "shared_buffers": f"{min(megabytes // 6, 4096)}MB",
        "effective_cache_size": f"{megabytes // 2}MB",
        "work_mem": f"{min(max(megabytes // 128, 4), 128)}MB",
        "maintenance_work_mem": f"{min(megabytes // 32, 512)}MB",
        # After a checkpoint each page is logged whole, once. Ten million records' index pages would fill 8 GB again.
        "max_wal_size": f"{max(min(free_disk // 5, 16384), 128)}MB",
        "wal_writer_delay": "20ms",  # So that a large batch is mostly on disk before its commit waits for it.
        "wal_level": "minimal",  # Nothing replicates it, and this way old log files do not crowd the system's cache.
        "max_wal_senders": "0",
        "wal_buffers": f"{min(megabytes // 32, 64)}MB",  # The log of a whole batch.
        "wal_init_zero": "off",  # Or a large load would write each new file of the log twice.
        "checkpoint_timeout": "15min",
        "log_checkpoints": "off",
        "random_page_cost": "1.1",
        "jit": "off",  # Compiling costs more than it saves on these queries.
        **settings.POSTGRES_OPTIONS,
    }


def _initialise(folder: Path) -> None:
    # Built aside, so that an interrupted first start leaves no half-made database.
    draft = home.POSTGRES.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    system.make_private_folder(draft)
    letters = "UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    options = ["--username=kbapp", "--auth=trust", "--encoding=UTF8", "--locale=C", f"--lc-ctype={letters}"]
    if _launch(folder / "initdb", draft, options).wait():
        raise system.failure("PostgreSQL could not create its database.", LOG)
    draft.rename(home.POSTGRES)


def _launch(program: Path, data: Path, options: list[str]) -> subprocess.Popen[bytes]:
    if not system.account():
        return system.launch([program, "-D", data, *options], LOG)
    # The server's account may not pass through root's folders, so it is handed this one already open.
    descriptor = os.open(data, os.O_RDONLY)
    try:
        return system.launch([program, "-D", f"/proc/self/fd/{descriptor}", *options], LOG, [descriptor])
    finally:
        os.close(descriptor)


def _clear_leftovers() -> None:
    """After a kill, old backends still hold the shared memory, and the lock files name a dead process."""
    system.end(system.find("postgres"), signal.SIGKILL)
    # After a reboot, the number may have gone to a process of another PostgreSQL.
    holder = _process_in_pid_file()
    if not holder or holder.create_time() > PID_FILE.stat().st_mtime + 1:
        PID_FILE.unlink(missing_ok=True)
    Path(f"{SOCKET}.lock").unlink(missing_ok=True)


def _process_in_pid_file() -> psutil.Process | None:
    with suppress(FileNotFoundError, ValueError, psutil.Error):
        process = psutil.Process(int(PID_FILE.read_text().partition("\n")[0]))
        if system.is_alive(process) and process.name() == "postgres":
            return process
    return None


def _postmaster() -> psutil.Process | None:
    process = _process_in_pid_file()
    with suppress(psutil.Error):
        if process and home.SOCKETS.name in " ".join(process.cmdline()):
            return process
    return None


def _version(folder: Path) -> int:
    words = subprocess.check_output([folder / "initdb", "--version"], text=True).split()
    return int(words[2][:2].rstrip("."))


def connect() -> psycopg.Connection:
    return psycopg.connect(host=str(home.SOCKETS), port=5432, user="kbapp", dbname="postgres", autocommit=True)


def _answers() -> bool:
    try:
        connect().close()
    except psycopg.OperationalError:
        return False
    return True
