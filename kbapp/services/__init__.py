"""The private PostgreSQL and Redis. The first process that needs them starts them; the last stops them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import connections

from kbapp import home
from kbapp.services import postgres, redis
from kbapp.services.locks import Lock
from kbapp.services.system import make_socket_folder


@contextmanager
def running() -> Iterator[None]:
    with Lock("services-in-use") as in_use:
        try:
            with Lock("services-changing") as changing:
                changing.take()
                in_use.share()
            ensure_started()
            yield
        finally:
            connections.close_all()
            with Lock("services-changing") as changing:
                changing.take()
                if in_use.try_to_take():
                    _stop()
                in_use.release()


def ensure_started() -> None:
    if not (settings.PRIVATE_POSTGRES or settings.PRIVATE_REDIS):
        return
    with Lock("services-changing") as changing:
        changing.take()
        make_socket_folder()
        if settings.PRIVATE_REDIS:
            redis.start()
        if settings.PRIVATE_POSTGRES:
            postgres.start()


def _stop() -> None:
    redis.stop()
    postgres.stop()
    shutil.rmtree(home.SOCKETS, ignore_errors=True)
