"""Cutting a file into batches, and reading them in other processes while this one writes."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import msgspec
from django.conf import settings

from catalog.edits.pool import shared
from catalog.marc.reading import Frame, frames, pack, unpack
from catalog.store.preparation import Plan
from imports.incoming import Incoming, Reader

BATCH_RECORDS = 6_000
BATCH_BYTES = 5 * 2**20
# Read batches wait on disk. Enough of them keep the readers busy while the file is cut, or PostgreSQL pauses.
BATCHES_AHEAD = 16

_decode = msgspec.msgpack.Decoder(list[Incoming]).decode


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
        """The pool's processes must share `(reader, plan)`."""
        self.pool = pool
        self.reader = reader
        self.plan = plan
        self.batches: list[Batch] = []
        self._reading: list[Future[tuple[Path, list[int]]]] = []

    def add(self, batch: Batch) -> None:
        self.batches.append(batch)
        self._start(BATCHES_AHEAD)

    def __iter__(self) -> Iterator[tuple[Batch, list[Incoming]]]:
        for number, batch in enumerate(self.batches):
            yield batch, _take_in(self._reading[number]) if self._reading else self._read_here(batch)
            batch.path.unlink()
            self._start(number + 1 + BATCHES_AHEAD)

    def _start(self, how_many: int) -> None:
        """Have the first batches read. A file of one batch starts no process."""
        if settings.IMPORT_PROCESSES and len(self.batches) > 1:
            self._reading += [self.pool.submit(_read, each) for each in self.batches[len(self._reading) : how_many]]

    def _read_here(self, batch: Batch) -> list[Incoming]:
        return [*chain.from_iterable(self.reader.read(batch.frames(), self.plan))]


def _take_in(reading: Future[tuple[Path, list[int]]]) -> list[Incoming]:
    path, sizes = reading.result()
    with path.open("rb") as file:
        path.unlink()
        return [*chain.from_iterable(_decode(file.read(size)) for size in sizes)]


def _read(batch: Batch) -> tuple[Path, list[int]]:
    """A file of the batch's records, and the sizes of its pieces."""
    reader, plan = shared()
    path = batch.path.with_suffix(".read")
    with path.open("wb") as out:
        return path, [out.write(msgspec.msgpack.encode(items)) for items in reader.read(batch.frames(), plan)]
