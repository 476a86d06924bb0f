"""Keeps `RecordSet.size` equal to the count of its members, in the transaction that changes them.

A record joins or leaves a set when its `Supply` rows change, or when it is deleted or comes back.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from catalog.sql import NUMBERS, numbers
from catalog.store import Change
from catalog.store.relations import RECORDS
from common.bulk import execute, using_indexes

# OFFSET 0 is an optimisation fence: one look-up for each record, however stale the statistics are.
_ADD = f"""
    UPDATE imports_recordset SET size = size + %s * members FROM (
        SELECT record_set_id, count(DISTINCT record_id) AS members FROM unnest({NUMBERS}) AS wanted, LATERAL (
            SELECT * FROM imports_supply WHERE record_id = wanted OFFSET 0
        ) AS supply
        WHERE is_current AND live AND record_set_id IS NOT NULL
          AND (%s OR (SELECT NOT deleted FROM {RECORDS} AS record WHERE id = record_id))
        GROUP BY record_set_id
    ) AS counted
    WHERE id = record_set_id
"""


def _add(sign: int, record_ids: Collection[int], *, even_if_deleted: bool = False) -> None:
    if record_ids:
        with using_indexes():
            execute(_ADD, [sign, numbers(record_ids), even_if_deleted])


@contextmanager
def changing_supplies(record_ids: Collection[int]) -> Iterator[None]:
    """Write or delete these records' `Supply` rows only inside this block."""
    _add(-1, record_ids)
    yield
    _add(+1, record_ids)


def follow_deletions(changes: list[Change], job_id: int | None) -> None:
    """The store calls this whenever it has written records."""
    flipped = [each for each in changes if each.previous_version and each.prepared.deleted != each.was_deleted]
    _add(-1, [each.record_id for each in flipped if each.prepared.deleted], even_if_deleted=True)
    _add(+1, [each.record_id for each in flipped if each.was_deleted])
