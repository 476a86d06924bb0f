"""Processes that prepare records while the job's own process writes."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections

from catalog import store
from catalog.store.preparation import CHUNK_SIZE, Plan, Prepared
from common.bulk import batched

Part = TypeVar("Part")
Result = TypeVar("Result")

_shared: Any = None


@contextmanager
def process_pool(shared: object = None) -> Iterator[ProcessPoolExecutor]:
    """Its processes start with the first task, and die with this one. They inherit `shared` with no copying."""
    forking = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(settings.IMPORT_PROCESSES or 1, forking, _start, (os.getpid(), shared))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def mapped(pool: Executor, function: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """Results in order, each as soon as it is ready. A single part is not worth a process."""
    return pool.map(function, parts) if settings.IMPORT_PROCESSES and len(parts) > 1 else map(function, parts)


def prepare_in_pool(pool: Executor, sources: Sequence[tuple[str, bytes]], plan: Plan) -> list[Prepared]:
    """`store.prepare_stored`, on every core."""
    parts = list(batched(sources, CHUNK_SIZE))
    return [*chain.from_iterable(mapped(pool, partial(store.prepare_stored, plan=plan), parts))]


def shared() -> Any:
    """For a task: what its pool was given."""
    return _shared


def _start(parent: int, shared: object) -> None:
    global _shared
    _shared = shared
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.nice(14)  # The writing process is the bottleneck, so it gets priority.
    # The inherited connection is the parent's, and must be neither used nor closed.
    connections[DEFAULT_DB_ALIAS] = connections.create_connection(DEFAULT_DB_ALIAS)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
