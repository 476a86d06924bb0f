"""Cutting a file into batches, and reading them in other processes while this one writes."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections

from catalog.marc.reading import Frame, frames, pack, unpack
from catalog.preparation import Plan
from imports.incoming import Incoming, Reader

BATCH_RECORDS = 2_000
BATCH_BYTES = 3 * 2**20
# With no more batches than this, starting processes costs more than it saves.
FEW_BATCHES = 2


@dataclass(frozen=True)
class Batch:
    """Some consecutive records, packed in a scratch file."""

    path: Path
    first: int
    last: int

    def frames(self) -> list[Frame]:
        return unpack(self.path.read_bytes())


def cut(upload: Path, folder: Path, done: int, progress: Callable[[float], object]) -> list[Batch]:
    """Frame all that follows the first `done` records, so that a refused file changes nothing."""
    batches = []
    for group in _groups(frames(upload, done, progress)):
        batch = Batch(folder / f"batch-{group[0].position}", group[0].position, group[-1].position)
        batch.path.write_bytes(pack(group))
        batches.append(batch)
    return batches


def _groups(all_frames: Iterator[Frame]) -> Iterator[list[Frame]]:
    group: list[Frame] = []
    size = 0
    for frame in all_frames:
        group.append(frame)
        size += len(frame.data)
        if size >= BATCH_BYTES or len(group) >= BATCH_RECORDS:
            yield group
            group, size = [], 0
    if group:
        yield group


def read_ahead(batches: list[Batch], reader: Reader, plan: Plan) -> Generator[tuple[Batch, list[Incoming]]]:
    """Each batch with its records, in file order. Close the iterator to stop the processes."""
    if len(batches) <= FEW_BATCHES or not settings.IMPORT_PROCESSES:
        yield from ((batch, reader.read(batch.frames(), plan)) for batch in batches)
        return
    count = settings.IMPORT_PROCESSES
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_reading, (os.getpid(),))
    ahead: deque[tuple[Batch, Future[list[Incoming]]]] = deque()
    try:
        for batch in batches:
            ahead.append((batch, pool.submit(_read, batch, reader, plan)))
            if len(ahead) > count + 1:
                oldest, future = ahead.popleft()
                yield oldest, future.result()
        while ahead:
            oldest, future = ahead.popleft()
            yield oldest, future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _read(batch: Batch, reader: Reader, plan: Plan) -> list[Incoming]:
    return reader.read(batch.frames(), plan)


def _start_reading(parent: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.nice(5)  # Everything waits for the process that writes, so it goes first.
    # The inherited connection is the parent's, and must be neither used nor closed.
    connections[DEFAULT_DB_ALIAS] = connections.create_connection(DEFAULT_DB_ALIAS)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
