"""Where records lie in their table, which spares a shuffled export a descent of the index for each.

An address is only a hint. A record that has moved since is fetched by its id.
"""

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
    WHERE ctid >= %s::tid AND ctid < %s::tid AND id <= %s HAVING count(*) > 0
"""


def for_list(first_ids: Numbers, expected: float) -> Numbers | None:
    """Every record's address by its id, if that pays for a list that begins so and names about so many."""
    if (np.diff(first_ids) < 0).any():
        for last_id, pages in bulk.fetch(_SIZE):
            if last_id < min(expected * READ_FOR_A_RECORD, MOST_HELD):
                return _read(last_id, pages)
    return None


def _read(last_id: int, pages: int) -> Numbers:
    found = np.zeros(last_id + 1, np.int64)
    for page in range(0, pages, PAGES_AT_ONCE):
        for ids, tids in bulk.fetch(_READ, [f"({page},0)", f"({page + PAGES_AT_ONCE},0)", last_id]):
            found[arrays.numbers(ids)] = arrays.from_tids(tids)
    return found
