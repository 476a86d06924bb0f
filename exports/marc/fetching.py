"""Read stored records, live or not, in any order and within a fixed amount of memory.

A batch is read in the table's order, which is much the cheapest, and is put in the order asked for here.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np

from catalog.store import lookups, reading
from catalog.store.moments import Moment
from catalog.store.reading import Ids

BATCH_RECORDS = 25_000
# Long records, earlier versions, and any of a batch that do not fit in this, are fetched apart, in runs of RUN_BYTES.
BUFFER_BYTES = 96 * 2**20
RUN_BYTES = 8 * 2**20
RECORDS_IN_A_PIECE = 512


class Piece(NamedTuple):
    """Stored records laid end to end. One that is too large for ISO 2709 is always alone."""

    data: bytes | memoryview
    rows: int

    def records(self) -> list[bytes]:
        data, records, start = bytes(self.data), [], 0
        for _ in range(self.rows - 1):
            size = int(data[start : start + 5])  # from its leader
            records.append(data[start : start + size])
            start += size
        return [*records, data[start:]]


def pieces(record_ids: Sequence[int] | Ids, moment: Moment | None = None) -> Iterator[Piece]:
    """The records as they are, or were at a moment. A piece lasts until the next is asked for."""
    buffer = np.empty(BUFFER_BYTES, np.uint8).data  # It takes up memory only as it is filled.
    ids = np.asarray(record_ids, np.int64)
    for start in range(0, len(ids), BATCH_RECORDS):
        yield from _pieces_of_batch(ids[start : start + BATCH_RECORDS], buffer, moment)


def _pieces_of_batch(record_ids: Ids, buffer: memoryview, moment: Moment | None) -> Iterator[Piece]:
    starts, ends = _places(record_ids, *_fill(buffer, record_ids))
    if moment and (replaced := moment.replaced(record_ids)):
        ends[np.isin(record_ids, list(replaced))] = 0
    missing = np.flatnonzero(ends == 0)
    apart = _fetched_apart(record_ids[missing].tolist(), moment)
    done = 0
    for gap in [*missing.tolist(), len(record_ids)]:
        yield from _joined(buffer, starts[done:gap], ends[done:gap])
        if gap < len(record_ids):
            yield Piece(next(apart), 1)
        done = gap + 1


def _joined(buffer: memoryview, starts: Ids, ends: Ids) -> Iterator[Piece]:
    are_in_order = np.array_equal(starts[1:], ends[:-1])
    for first in range(0, len(starts), RECORDS_IN_A_PIECE):
        few = slice(first, first + RECORDS_IN_A_PIECE)
        if are_in_order:
            yield Piece(buffer[starts[first] : ends[few][-1]], len(ends[few]))
        else:
            pairs = zip(starts[few].tolist(), ends[few].tolist(), strict=True)
            yield Piece(b"".join([buffer[start:end] for start, end in pairs]), len(ends[few]))


def _fill(buffer: memoryview, record_ids: Ids) -> tuple[Ids, Ids]:
    """Lay the short records end to end in the buffer. Returns the ids and sizes of those that fit."""
    directories, end = [], 0
    for directory, data in reading.chunks(record_ids):
        if end + len(data) <= len(buffer):
            buffer[end : end + len(data)] = data
            directories.append(directory)
            end += len(data)
    return reading.ids_and_sizes(directories)


def _places(record_ids: Ids, found: Ids, sizes: Ids) -> tuple[Ids, Ids]:
    """Where each record starts and ends in the buffer. One that is not there ends at 0."""
    order = record_ids.argsort()
    places = order[record_ids[order].searchsorted(found)]
    starts, ends = np.zeros_like(record_ids), np.zeros_like(record_ids)
    ends[places] = sizes.cumsum()
    starts[places] = ends[places] - sizes
    return starts, ends


def _fetched_apart(record_ids: list[int], moment: Moment | None) -> Iterator[bytes]:
    sizes = reading.sizes(record_ids)
    totals = accumulate(sizes[each] for each in record_ids)
    for _, run in groupby(record_ids, key=lambda _: next(totals) // RUN_BYTES):
        ids = list(run)
        contents = reading.contents(ids)
        if moment and (replaced := moment.replaced(np.array(ids))):
            earlier = lookups.version_contents(replaced.items())
            contents |= {record_id: earlier[record_id, version] for record_id, version in replaced.items()}
        yield from map(contents.__getitem__, ids)
