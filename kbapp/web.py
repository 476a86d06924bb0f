"""gunicorn, serving the Django that this process has already loaded."""

import gc
import logging
import os
import socket
import time
from argparse import ArgumentParser, ArgumentTypeError
from concurrent.futures import Future
from typing import Any

from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import TConn, ThreadWorker

from common.env import env
from common.secret_addresses import PORT_FILE, HideSecrets
from kbapp.turns import TakingTurns

LOOPBACK = "127.0.0.1"
# Requests that each process can have open. Threads are started as they are needed.
THREADS = 250


def add_port_argument(parser: ArgumentParser) -> None:
    def port(text: str) -> int:
        if not 0 < int(text) < 65536:
            raise ArgumentTypeError("choose a port from 1 to 65535")
        return int(text)

    parser.add_argument("--port", type=port, default=8000, help="The port to listen on (default 8000).")


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def check_port(host: str, port: int) -> None:
    # The web server of a run that was just killed takes a moment to notice and let go.
    deadline = time.monotonic() + 3
    while is_listening(port) and time.monotonic() < deadline:
        time.sleep(0.1)
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise CommandError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Choose another with --port."
        ) from None


class Worker(ThreadWorker):  # type: ignore[misc]
    """Closes each connection in its own thread. gunicorn's event loop would wait up to 2 s for the client to close."""

    def handle(self, conn: TConn) -> Any:
        if not (stays_open := super().handle(conn)):
            conn.close(graceful=True)
        return stays_open

    def finish_request(self, conn: TConn, handled: Future[Any]) -> None:
        if conn.sock.fileno() < 0:
            self.nr_conns -= 1
        else:
            super().finish_request(conn, handled)


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, host: str, port: int) -> None:
        self.options = {
            "bind": f"{host}:{port}",
            "workers": env.int("KBAPP_WEB_PROCESSES", min(os.cpu_count() or 1, 4)),
            # A thread may spend an hour on one upload without its process being taken for hung.
            "worker_class": Worker,
            "threads": THREADS,
            "preload_app": True,
            "graceful_timeout": 1,
            "limit_request_line": 8190,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        super().__init__()
        PORT_FILE.write_text(str(port))
        logging.getLogger("gunicorn.error").addFilter(HideSecrets())

    def load_config(self) -> None:
        for name, value in self.options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # Done before the fork, so that no first request waits for it.
        get_resolver().check()
        from kbapp import api, api_input  # Here, so that job workers do not load it.

        api_input.known_names(api.api)
        application = TakingTurns(get_wsgi_application())
        # Or each full collection would scan all that is loaded, and hold up whichever page it fell on.
        gc.collect()
        gc.freeze()
        return application
