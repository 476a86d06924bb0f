"""Keeps slow clients from holding up the others.

Each request has a thread, which costs little while it waits for its client. To run Django it also needs a turn, and
there are few of those, each with a database connection. It gives its turn up whenever it waits for the client.
So nothing but a transaction carries database state across the reading of a body, or between the pieces of a streamed
response: page by key there, not with a server-side cursor.
"""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from queue import LifoQueue
from typing import IO, Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.http import StreamingHttpResponse

from jobs.storage import CHUNK

TURNS = 6
# A client that neither sends nor takes anything for this long is dropped, which frees its thread.
SILENT_SECONDS = 600

# Last in, first out, so that a quiet server keeps using one warm connection.
Pool = LifoQueue[BaseDatabaseWrapper]


class TakingTurns:
    """WSGI middleware."""

    def __init__(self, application: WSGIApplication) -> None:
        self.application = application
        self.pool = Pool()
        for _ in range(TURNS):
            connection = connections.create_connection(DEFAULT_DB_ALIAS)  # It connects at its first query.
            connection.inc_thread_sharing()
            self.pool.put(connection)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        turn = _Turn(self.pool)
        environ["gunicorn.socket"].settimeout(SILENT_SECONDS)
        environ["wsgi.input"] = io.BufferedReader(_Body(environ["wsgi.input"], turn), CHUNK)
        with turn:
            response = self.application(environ, start_response)
        # Any other response is complete, or is a file for the kernel to send.
        return _Pieces(response, turn) if isinstance(response, StreamingHttpResponse) else response


class _Turn:
    def __init__(self, pool: Pool) -> None:
        self.pool = pool

    def __enter__(self) -> None:
        connections[DEFAULT_DB_ALIAS] = self.pool.get()

    def __exit__(self, *_: object) -> None:
        self.pool.put(connections[DEFAULT_DB_ALIAS])
        del connections[DEFAULT_DB_ALIAS]

    @contextmanager
    def given_up(self) -> Iterator[None]:
        if connections[DEFAULT_DB_ALIAS].in_atomic_block:
            yield
            return
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()


class _Body(io.RawIOBase):
    def __init__(self, source: IO[bytes], turn: _Turn) -> None:
        self.source, self.turn = source, turn

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self.turn.given_up():
            data = self.source.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class _Pieces(Iterator[bytes]):
    def __init__(self, response: StreamingHttpResponse, turn: _Turn) -> None:
        self.response, self.pieces, self.turn = response, iter(response), turn

    def __next__(self) -> bytes:
        with self.turn:
            return next(self.pieces)

    def close(self) -> None:
        with self.turn:
            self.response.close()
