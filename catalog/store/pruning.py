"""Erasing the content of superseded versions. Their rows stay, since undo and matching read whole histories."""

from collections.abc import Collection
from datetime import datetime

from catalog.sql import NUMBERS, numbers
from catalog.store.relations import VERSIONS
from common.bulk import fetch


def records_with_history(after_id: int, most: int) -> list[int]:
    statement = "SELECT DISTINCT record_id FROM catalog_recordversion WHERE record_id > %s ORDER BY 1 LIMIT %s"
    return [key for (key,) in fetch(statement, [after_id, most], indexed=True)]


def first_versions_since(record_ids: Collection[int], moment: datetime) -> dict[int, int]:
    statement = f"""
        SELECT record_id, min(version) FROM {VERSIONS} AS versions
        WHERE record_id = ANY({NUMBERS}) AND saved_at >= %s GROUP BY record_id
    """
    return dict(fetch(statement, [numbers(record_ids), moment], indexed=True))


def erase(versions: Collection[tuple[int, int]]) -> list[int]:
    """Takes record ids and version numbers. Returns the size of each that had not been erased before."""
    statement = f"""
        UPDATE catalog_recordversion AS erased SET marc = ''
        FROM unnest({NUMBERS}, {NUMBERS}) AS wanted (id, version), LATERAL (
            SELECT ctid AS place, octet_length(marc) AS size FROM catalog_recordversion
            WHERE record_id = wanted.id AND version = wanted.version OFFSET 0
        ) AS found
        WHERE erased.ctid = place AND size > 0 RETURNING size
    """
    ids, version_numbers = numbers(key for key, _ in versions), numbers(number for _, number in versions)
    return [size for (size,) in fetch(statement, [ids, version_numbers], indexed=True)]
