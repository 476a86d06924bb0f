"""The versions that are a supplier's last copy, or could be again after an undo, outlast a pruning."""

from collections.abc import Mapping

from catalog.edits.pruning.versions import Past
from catalog.sql import NUMBERS, numbers
from common.bulk import execute, fetch, using_indexes
from imports.suppliers.copies import imports_among

# A row can never be current again if a later one in its slot is beyond undo. Deleting it changes no set's size.
_DROP_SUPERSEDED = f"""
    DELETE FROM imports_supply WHERE id = ANY(ARRAY(
        SELECT earlier.id FROM unnest({NUMBERS}, {NUMBERS}) AS past (record, floor), LATERAL (
            SELECT max(id) AS id, slot FROM imports_supply AS supply
            WHERE record_id = record AND version <= floor
              AND (job_id IS NULL OR (SELECT pruned_by FROM edits_edit WHERE job_id = supply.job_id) IS NOT NULL)
            GROUP BY slot
        ) AS lasting, LATERAL (
            SELECT id FROM imports_supply WHERE record_id = record AND slot = lasting.slot AND id < lasting.id OFFSET 0
        ) AS earlier
    ))
"""
_POINTED_AT = f"""
    SELECT record_id, version FROM imports_supply
    WHERE record_id = ANY({NUMBERS}) AND digest IS NOT NULL AND marc IS NULL
"""


@using_indexes()
def needed_copies(pasts: Mapping[int, Past], **_: object) -> set[tuple[int, int]]:
    pasts = {key: past for key, past in pasts.items() if past.floor > 1}
    execute(_DROP_SUPERSEDED, [numbers(pasts), numbers(past.floor for past in pasts.values())])
    needed = {(key, version) for key, version in fetch(_POINTED_AT, [numbers(pasts)])}
    imports = imports_among({each.job_id for past in pasts.values() for each in past.versions})
    for key, past in pasts.items():
        # Wherever `copies._last_imported` may stop: at an import's version, or else at the record's first.
        for version, earlier in zip(reversed(past.versions), [*reversed(past.versions[:-1]), None], strict=True):
            is_copy = version.job_id in imports and not version.deleted
            if is_copy or not earlier or earlier.undone:
                needed.add((key, version.number))
            if is_copy and version in past.settled:
                break
    return needed
