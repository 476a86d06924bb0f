"""The first load of a type of record need not ask the catalogue about keys that it has not itself written."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from catalog import store
from catalog.keys import RECORD_TYPES
from catalog.linking.watching import ORIGINAL
from catalog.models import SearchEntry
from catalog.store import Change
from imports.criteria import digest_key

# A bit for each hash of a key. Keys that share one cost only a look-up: about 2% do in a load of a million records.
FILTER_BYTES = 2**24


class FirstLoad:
    """It is on until someone else writes to the catalogue, or a batch has another type. Callers hold the lock."""

    def __init__(self) -> None:
        self._writes: int | None = None
        self._types: set[str] = set()
        self._bits = np.zeros(FILTER_BYTES, np.uint8)

    @property
    def is_on(self) -> bool:
        return bool(self._types)

    def begin_batch(self, record_types: set[str]) -> None:
        if self._writes is None:  # The first batch. Every record that can be matched has a search entry.
            entries = SearchEntry.objects.order_by("record_type", "record")
            self._types = {each for each in RECORD_TYPES if not entries.filter(record_type=each)[:1]}
            self._writes = store.count_of_writes()
        if self.is_on and not (record_types <= self._types and self._writes == store.count_of_writes()):
            self._types.clear()

    def perhaps_held(self, keys: list[str]) -> list[str]:
        """Those of some match keys or digests that the catalogue must be asked about."""
        if not self.is_on:
            return keys
        places, bits = _hashed(keys)
        return [*compress(keys, (self._bits[places] & bits).tobytes())]

    def note(self, written: Sequence[Change]) -> None:
        # The row of an undone creation brings its old versions back.
        if self.is_on and any(change.created and change.previous_version for change in written):
            self._types.clear()
        if self.is_on:
            records = [change.prepared for change in written]
            keys = [digest_key(each.digest) for each in records]
            keys += [digest_key(each.extras[ORIGINAL]) for each in records if ORIGINAL in each.extras]
            keys += [key for each in records for key in each.keys]
            np.bitwise_or.at(self._bits, *_hashed(keys))
            self._writes = store.count_of_writes()


def _hashed(keys: list[str]) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
    """The byte and the bit of each."""
    hashes = np.fromiter(map(hash, keys), np.int64, len(keys))
    return (hashes >> 3) % FILTER_BYTES, (1 << (hashes & 7)).astype(np.uint8)
