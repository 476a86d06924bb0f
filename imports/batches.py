"""Cutting a file into batches, and reading them in other processes while this one writes."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import msgspec
from django.conf import settings

from catalog.edits.pool import shared
from catalog.marc.reading import Frame, frames, pack, unpack
from catalog.store import prefetching
from catalog.store.preparation import Plan, Prepared
from imports.incoming import Incoming, Reader
from imports.matching import Matcher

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


class Original:
    """Goes back to the file for what a batch's reader left out."""

    def __init__(self, batch: Batch, reader: Reader, plan: Plan) -> None:
        self.batch = batch
        self.reader = reader
        self.plan = plan

    def prepared(self, item: Incoming) -> Prepared:
        if item.prepared is None:
            self.reader.complete(item, self.frame(item), self.plan)
        assert item.prepared
        return item.prepared

    def frame(self, item: Incoming) -> Frame:
        return self._frames[item.position - self.batch.first]

    @cached_property
    def _frames(self) -> list[Frame]:
        return self.batch.frames()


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


@dataclass(frozen=True)
class _Read:
    """A scratch file of a batch's records after reading, and the sizes of its pieces."""

    path: Path
    sizes: list[int]

    def items(self) -> list[Incoming]:
        with self.path.open("rb") as file:
            return [*chain.from_iterable(_decode(file.read(size)) for size in self.sizes)]


class ReadAhead:
    """Batches are added as they are cut, and come out in order with their records."""

    def __init__(self, pool: ProcessPoolExecutor, reader: Reader, plan: Plan) -> None:
        """The pool's processes must share `(reader, plan)`."""
        self.pool = pool
        self.reader = reader
        self.plan = plan
        self.batches: list[Batch] = []
        self._reading: list[Future[_Read]] = []
        self._prefetches = prefetching.is_worthwhile()

    def add(self, batch: Batch) -> None:
        self.batches.append(batch)
        self._start(BATCHES_AHEAD)

    def __iter__(self) -> Iterator[tuple[Batch, list[Incoming]]]:
        for number, batch in enumerate(self.batches):
            yield batch, self._take_in(number) if self._reading else self._read_here(batch)
            batch.path.unlink()
            self._start(number + 1 + BATCHES_AHEAD)

    def _start(self, how_many: int) -> None:
        """Have the first batches read. A file of one batch starts no process."""
        if settings.IMPORT_PROCESSES and len(self.batches) > 1:
            self._reading += [self.pool.submit(_read, each) for each in self.batches[len(self._reading) : how_many]]

    def _take_in(self, number: int) -> list[Incoming]:
        items = (read := self._reading[number].result()).items()
        read.path.unlink()
        # Nothing waits for a prefetch, and one that comes too late finds its file gone.
        if self._prefetches and number + 1 < len(self._reading) and (following := self._reading[number + 1]).done():
            self.pool.submit(_prefetch, self.batches[number + 1], following.result())
        return items

    def _read_here(self, batch: Batch) -> list[Incoming]:
        return [*chain.from_iterable(self.reader.read(batch.frames(), self.plan))]


def _read(batch: Batch) -> _Read:
    reader, plan = shared()
    path = batch.path.with_suffix(".read")
    with path.open("wb") as out:
        return _Read(path, [out.write(msgspec.msgpack.encode(items)) for items in reader.read(batch.frames(), plan)])


def _prefetch(batch: Batch, read: _Read) -> None:
    """Make the writer's look-ups before it does. The batch before may change the answers, so they are thrown away."""
    (reader, plan), items = shared(), read.items()
    candidates = Matcher(items, reader, Original(batch, reader, plan).prepared).records.stored()
    digests = {item.digest for item in items}
    replaced = (held.id for held in candidates if held.digest not in digests)
    prefetching.prefetch(replaced, [item.prepared for item in items if item.prepared])
