"""The faults. Each strikes at once, and returns when it has passed."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import connection

from common.env import HOME
from jobs import dispatch
from kbapp import home, services
from kbapp.drills.ground import Ground
from kbapp.services import postgres, redis, system

# How long storage stays broken or full.
OUTAGE_SECONDS = 3


def kill_horse(ground: Ground) -> None:
    system.end([horse for horse, _ in ground.horses()], signal.SIGKILL)


def kill_worker(ground: Ground) -> None:
    ground.processes()  # Records the RQ work horses, which are about to be orphaned.
    system.end([worker for _, worker in ground.horses()], signal.SIGKILL)


def kill_everything(ground: Ground) -> None:
    system.end([*ground.processes(), *system.find("postgres", *redis.PROGRAMS)], signal.SIGKILL)
    ground.kill_workers()
    connection.close()
    services.ensure_started()
    ground.start_workers()


def empty_redis(ground: Ground) -> None:
    dispatch.queue(dispatch.SMALL).connection.flushall()


def restart_postgres(ground: Ground) -> None:
    connection.close()
    postgres.stop()
    services.ensure_started()


def break_storage(ground: Ground, seconds: float = OUTAGE_SECONDS) -> None:
    """A plain file where the folder should be stops root too, which permissions would not."""
    aside = home.FILES.rename(HOME / "files-aside")
    home.FILES.symlink_to(os.devnull)
    time.sleep(seconds)
    home.FILES.unlink()
    aside.rename(home.FILES)


def fill_disk(ground: Ground) -> None:
    """The whole data folder, database included, is on a small file system of its own."""
    ballast = HOME / "ballast"
    with ballast.open("wb", buffering=0) as out:
        deadline = time.monotonic() + OUTAGE_SECONDS
        while time.monotonic() < deadline:
            space = os.statvfs(HOME)
            with suppress(OSError):
                os.posix_fallocate(out.fileno(), out.seek(0, os.SEEK_END), space.f_bavail * space.f_frsize)
            time.sleep(0.05)
    ballast.unlink()


FAULTS: dict[str, Callable[[Ground], None]] = {
    fault.__name__.replace("_", "-"): fault
    for fault in (kill_horse, kill_worker, kill_everything, empty_redis, restart_postgres, break_storage, fill_disk)
}
