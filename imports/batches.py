"""Cutting a file into batches, and reading them in other processes while this one writes."""

import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections

from catalog.marc.reading import Frame, frames, pack, unpack
from catalog.preparation import Plan
from imports.incoming import Incoming, Reader, from_rows, to_rows

BATCH_RECORDS = 4_000
BATCH_BYTES = 4 * 2**20
# Read batches wait on disk. Enough of them keep the readers busy while the file is cut, or PostgreSQL pauses.
BATCHES_AHEAD = 16


@dataclass(frozen=True)
class Batch:
    """Some consecutive records, packed in a scratch file."""

    path: Path
    first: int
    last: int

    def frames(self) -> list[Frame]:
        return unpack(self.path.read_bytes())


def cut(upload: Path, folder: Path, done: int, progress: Callable[[float], object]) -> Iterator[Batch]:
    """All that follows the first `done` records."""
    for group in _groups(frames(upload, done, progress)):
        batch = Batch(folder / f"batch-{group[0].position}", group[0].position, group[-1].position)
        batch.path.write_bytes(pack(group))
        yield batch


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


class ReadAhead:
    """Batches are added as they are cut, and come out in order with their records."""

    def __init__(self, pool: ProcessPoolExecutor, reader: Reader, plan: Plan) -> None:
        self.pool = pool
        self.reader = reader
        self.plan = plan
        self.batches: list[Batch] = []
        self._reading: dict[int, Future[Path]] = {}

    def add(self, batch: Batch) -> None:
        self.batches.append(batch)
        if len(self.batches) <= BATCHES_AHEAD + 1:
            self._start(len(self.batches) - 1)

    def __iter__(self) -> Iterator[tuple[Batch, list[Incoming]]]:
        for number, batch in enumerate(self.batches):
            yield batch, self._items(number)
            batch.path.unlink()
            self._start(number + BATCHES_AHEAD + 1)

    def _start(self, number: int) -> None:
        """The first batch is read here, so a small file starts no process."""
        if settings.IMPORT_PROCESSES and 0 < number < len(self.batches):
            self._reading[number] = self.pool.submit(_read, self.batches[number], self.reader, self.plan)

    def _items(self, number: int) -> list[Incoming]:
        if number not in self._reading:
            return self.reader.read(self.batches[number].frames(), self.plan)
        path = self._reading.pop(number).result()
        rows = pickle.loads(path.read_bytes())
        path.unlink()
        return from_rows(rows)


@contextmanager
def process_pool() -> Iterator[ProcessPoolExecutor]:
    """Its processes start with the first task, and die with this one."""
    forking = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(settings.IMPORT_PROCESSES or 1, forking, _start_reading, (os.getpid(),))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _read(batch: Batch, reader: Reader, plan: Plan) -> Path:
    path = batch.path.with_suffix(".read")
    with path.open("wb") as out:
        pickler = pickle.Pickler(out)
        pickler.fast = True  # The rows have no cycles, and keeping track of every object would double the cost.
        pickler.dump(to_rows(reader.read(batch.frames(), plan)))
    return path


def _start_reading(parent: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.nice(14)  # Everything waits for the process that writes, so it goes first.
    # The inherited connection is the parent's, and must be neither used nor closed.
    connections[DEFAULT_DB_ALIAS] = connections.create_connection(DEFAULT_DB_ALIAS)
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
