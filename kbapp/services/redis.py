"""The private Redis or Valkey. It keeps nothing on disk, since PostgreSQL knows every job."""

import shutil
import signal

from django.conf import settings
from django.core.management import CommandError
from redis import Redis, RedisError

from kbapp import home
from kbapp.services import system

PROGRAMS = ("redis-server", "valkey-server")


def program() -> str | None:
    return next(filter(None, map(shutil.which, PROGRAMS)), None)


def start() -> None:
    if _answers():
        return
    stop()
    if not (path := program()):
        raise CommandError("Redis is not installed. `kbapp serve --install-missing` installs it.")
    socket = home.SOCKETS / "redis.sock"
    server = system.launch(
        [path, "--port", "0", "--unixsocket", socket, "--save", "", "--dir", home.SOCKETS], "redis.log"
    )
    system.wait_until(lambda: _answers() or server.poll() is not None)
    if server.returncode is not None:
        raise system.failure("Redis did not start.", "redis.log")


def stop() -> None:
    system.end(system.find(*PROGRAMS), signal.SIGKILL)


def _answers() -> bool:
    try:
        with Redis.from_url(settings.REDIS_URL, protocol=2, retry=None) as client:
            return bool(client.ping())
    except RedisError:
        return False
