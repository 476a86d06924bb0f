"""Undoing a job's `Supply` rows, along with the versions that it wrote."""

from collections.abc import Iterable, Mapping

from catalog.edits.compacting import records_met
from catalog.edits.log import Entry, Stored
from catalog.edits.models import Outcome
from catalog.sql import NUMBERS, numbers
from catalog.store import lookups
from common.bulk import batched, execute, fetch, using_indexes
from imports.models import Supply
from imports.suppliers.copies import mark_current
from imports.suppliers.sizes import changing_supplies

BATCH_SIZE = 4_000
_LATER_LOADS = """ARRAY(
    SELECT id FROM jobs_job JOIN edits_edit ON job_id = id
    WHERE id > %(job)s AND undone_by IS NULL AND kind = 'import_marc'
      AND exclusive_key = (SELECT exclusive_key FROM jobs_job WHERE id = %(job)s)
)"""
_HAND_OVER = f"""
    UPDATE imports_supply AS supply SET job_id = later.job_id FROM (
        SELECT record_id, min(job_id) AS job_id
        FROM {records_met(_LATER_LOADS, "outcome = 'unchanged' AND found_version IS NOT NULL")} AS entry
        GROUP BY record_id
    ) AS later
    WHERE supply.job_id = %(job)s AND supply.record_id = later.record_id AND live AND is_current
"""
# A record's last supplier stays, or nobody could withdraw it.
_DROP = """
    DELETE FROM imports_supply AS supply WHERE job_id = %(job)s AND (NOT live OR EXISTS (
        SELECT FROM imports_supply AS other
        WHERE record_id = supply.record_id AND id <> supply.id AND live AND (is_current OR slot = supply.slot)
    ))
    RETURNING record_id
"""


@using_indexes()
def forget_later_copies(versions: Mapping[int, int], **_: object) -> None:
    statement = f"""
        DELETE FROM imports_supply WHERE id = ANY(ARRAY(
            SELECT id FROM unnest({NUMBERS}, {NUMBERS}) AS restored (record, target), LATERAL (
                SELECT id FROM imports_supply
                WHERE record_id = record AND version > target AND (job_id IS NULL OR target = 0) OFFSET 0
            ) AS later
        )) RETURNING record_id
    """
    with changing_supplies(versions):
        dropped = fetch(statement, [numbers(versions), numbers(versions.values())])
        mark_current({key for (key,) in dropped if versions[key]})


@using_indexes()
def forget_claims(job_id: int, **_: object) -> Iterable[Entry]:
    """Drop the rows that the job wrote without a version. A later load that sent the same copy inherits its row."""
    claimed = Supply.objects.filter(job_id=job_id).values_list("record_id", flat=True)
    if not claimed.exists():
        return ()
    execute(_HAND_OVER, {"job": job_id})
    with changing_supplies(set(claimed.all())):
        mark_current(dropped := {key for (key,) in fetch(_DROP, {"job": job_id})})
    kept = set(claimed.all()) - dropped
    parts = batched(sorted(dropped | kept), BATCH_SIZE)
    return (_entry(each, each.id in kept) for ids in parts for each in lookups.summaries(ids).values())


def _entry(record: lookups.Summary, is_kept: bool) -> Entry:
    outcome, reason = Outcome.RESTORED, "Only who supplies it went back. The job had not changed its content."
    if is_kept or record.deleted:
        outcome = Outcome.SKIPPED
        reason = "It has been deleted since." if record.deleted else "Its other suppliers have withdrawn it since."
    return Entry(record.record_type, outcome, record.label, reason, subject=Stored(record.id))
