"""Starting, finding and stopping the servers' processes."""

import os
import pwd
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
from django.core.management import CommandError

from kbapp import home


def account() -> pwd.struct_passwd | None:
    """Whom the servers run as, if not us: PostgreSQL refuses to run as root."""
    if os.geteuid() != 0:
        return None
    with suppress(KeyError):
        return pwd.getpwnam("postgres")
    return pwd.getpwnam("nobody")


def make_private_folder(path: Path) -> None:
    path.mkdir(mode=0o700)
    if user := account():
        os.chown(path, user.pw_uid, user.pw_gid)


def make_socket_folder() -> None:
    with suppress(FileExistsError):
        make_private_folder(home.SOCKETS)
    user = account()
    found = home.SOCKETS.lstat()
    # The folder's permissions are all that guards the sockets.
    if found.st_uid != (user.pw_uid if user else os.geteuid()):
        raise CommandError(
            f"{home.SOCKETS} belongs to the user {home.user_name(found.st_uid)}. "
            "Run kbapp as the user who started it. If it is not running, that user can remove the folder."
        )
    if found.st_mode & 0o077:
        raise CommandError(f"{home.SOCKETS} is open to other users. Close it with `chmod 700 {home.SOCKETS}`.")


def launch(command: Sequence[str | Path], log: str, pass_fds: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    """Start a program in its own session, where Ctrl-C doesn't reach it before its clients have stopped."""
    user = account()
    with (home.LOGS / log).open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env={"PATH": os.defpath, "LC_ALL": "C"},
            start_new_session=True,
            pass_fds=pass_fds,
            user=user.pw_uid if user else None,
            group=user.pw_gid if user else None,
            extra_groups=[] if user else None,
        )


def failure(what: str, log: str) -> CommandError:
    last_lines = (home.LOGS / log).read_text(errors="replace").splitlines()[-8:]
    return CommandError("\n".join([f"{what} From {home.LOGS / log}:", *last_lines]))


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def find(*programs: str) -> list[psutil.Process]:
    """This data folder's server processes, whose command lines all name its socket folder."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.name().startswith(programs) and home.SOCKETS.name in " ".join(process.cmdline()):
                found.append(process)
    return found


def end(processes: Sequence[psutil.Process], signal: int) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(signal)
    wait_until(lambda: not any(map(is_alive, processes)))


def wait_until(condition: Callable[[], bool]) -> None:
    while not condition():
        time.sleep(0.02)
