"""A cache of fixed size that is asked about a whole array of hashes at once."""

import numpy as np
from numpy.typing import NDArray

from catalog.rows import Ids

# 8 MB of hashes, and as much for each number in a row.
SLOTS = 2**20


class Recent:
    """A row of numbers for each of some hashes. A hash has one slot, and pushes out the last that had it.

    An import asks about seven headings for each bib, and a dict would wait for memory on every one.
    """

    def __init__(self, width: int = 0) -> None:
        self._slots = np.zeros((SLOTS, 1 + width), np.int64)

    def get(self, hashes: Ids) -> tuple[NDArray[np.bool_], Ids]:
        """Which of the hashes it lacks, and their rows, which for those mean nothing."""
        slots = self._slots.take(hashes % len(self._slots), axis=0)
        return slots[:, 0] != hashes, slots[:, 1:]

    def put(self, hashes: Ids, *rows: Ids) -> None:
        self._slots[hashes % len(self._slots)] = np.column_stack((hashes, *rows))
