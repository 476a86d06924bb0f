"""Suppliers' copies go back with their records."""

from collections.abc import Mapping

from catalog.sql import NUMBERS, numbers
from common.bulk import fetch, using_indexes
from imports.suppliers.copies import mark_current


@using_indexes()
def forget_later_copies(versions: Mapping[int, int], **_: object) -> None:
    statement = f"""
        DELETE FROM imports_supply WHERE id = ANY(ARRAY(
            SELECT id FROM unnest({NUMBERS}, {NUMBERS}) AS restored (record, target), LATERAL (
                SELECT id FROM imports_supply WHERE record_id = record AND version > target OFFSET 0
            ) AS later
        )) RETURNING record_id
    """
    mark_current({key for (key,) in fetch(statement, [numbers(versions), numbers(versions.values())]) if versions[key]})


@using_indexes()
def forget_claims(job_id: int, **_: object) -> None:
    mark_current(
        {key for (key,) in fetch("DELETE FROM imports_supply WHERE job_id = %s RETURNING record_id", [job_id])}
    )
