"""Where records lie in their table, which spares a shuffled export a descent of the index for each.

An address is only a hint. A record that has moved since is fetched by its id.
"""

from collections.abc import Callable

import numpy as np

from common import bulk
from exports.marc import arrays
from exports.marc.arrays import Numbers

# Reading this many addresses costs about as much as one saves.
READ_FOR_A_RECORD = 3
MOST_HELD = 4_000_000
PAGES_AT_ONCE = 5000

# Fetching by address does not read ahead, so the table must fit in memory.
_SIZE = """
    SELECT max(id), pg_relation_size('catalog_record') / current_setting('block_size')::int FROM catalog_record
    HAVING pg_relation_size('catalog_record') < pg_size_bytes(current_setting('effective_cache_size'))
"""
_READ = """
    SELECT string_agg(int8send(id), ''), string_agg(tidsend(ctid), '') FROM catalog_record
    WHERE ctid >= %s::tid AND ctid < %s::tid AND id < %s HAVING count(*) > 0
"""


class Addresses:
    """It has none until `plan` has found them worth reading, and they have all been read."""

    def __init__(self) -> None:
        self._by_id: Numbers = np.zeros(0, np.int64)
        self._unread = range(0)

    def plan(self, first_ids: Numbers, expected: float) -> None:
        """For a list that begins so, and names about so many records."""
        if (np.diff(first_ids) < 0).any():
            for last_id, pages in bulk.fetch(_SIZE):
                if last_id < min(expected * READ_FOR_A_RECORD, MOST_HELD):
                    self._by_id, self._unread = np.zeros(last_id + 1, np.int64), range(0, pages, PAGES_AT_ONCE)

    def read(self, goes_on: Callable[[], bool] = lambda: True) -> None:
        while self._unread and goes_on():
            page, self._unread = self._unread[0], self._unread[1:]
            for ids, tids in bulk.fetch(_READ, [f"({page},0)", f"({page + PAGES_AT_ONCE},0)", len(self._by_id)]):
                self._by_id[arrays.numbers(ids)] = arrays.from_tids(tids)

    def of(self, record_ids: Numbers) -> Numbers:
        is_read = len(self._by_id) and not self._unread
        return self._by_id.take(record_ids, mode="clip") if is_read else record_ids[:0]
