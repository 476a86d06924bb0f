"""Installs the programs that kbapp runs, from apt or Homebrew."""

import os
import shlex
import shutil
import subprocess
import sys
from typing import NamedTuple

from django.conf import settings
from django.core.management import CommandError

from kbapp.services import postgres, redis


class Package(NamedTuple):
    name: str
    apt: str
    brew: str


POSTGRES = Package("PostgreSQL", "postgresql", "postgresql@17")
REDIS = Package("Redis", "redis-server", "redis")


def servers(*, allowed: bool, also: tuple[Package, ...] = ()) -> None:
    """Make sure of whichever servers kbapp runs itself."""
    missing = [POSTGRES] if settings.PRIVATE_POSTGRES and not postgres.installed() else []
    missing += [REDIS] if settings.PRIVATE_REDIS and not redis.program() else []
    if missing := [*missing, *also]:
        _install(missing, allowed=allowed)


def _install(packages: list[Package], *, allowed: bool) -> None:
    names = ", ".join(package.name for package in packages)
    is_root = os.geteuid() == 0
    if shutil.which("apt-get"):
        apt = ["apt-get"] if is_root else ["sudo", "apt-get"]
        commands = [
            [*apt, "update"],
            [*apt, "install", "-y", "--no-install-recommends", *(each.apt for each in packages)],
        ]
        allowed = allowed and (is_root or _may_sudo())
    elif shutil.which("brew"):
        commands = [["brew", "install", *(each.brew for each in packages)]]
    else:
        raise CommandError(f"Not installed: {names}. Install with your system's package manager, then start again.")
    line = " && ".join(map(shlex.join, commands))
    if not allowed:
        raise CommandError(f"Not installed: {names}. Run this, or ask an administrator to, then start again:\n  {line}")
    print(f"Installing {names}: {line}", flush=True)
    for command in commands:
        if subprocess.call(command, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"}):
            raise CommandError(f"That did not work. Run this yourself, then start again:\n  {line}")


def _may_sudo() -> bool:
    """On a terminal, sudo may ask for a password."""
    check = ["sudo", "--validate"] if sys.stdin.isatty() else ["sudo", "--non-interactive", "true"]
    return bool(shutil.which("sudo")) and subprocess.call(check) == 0
