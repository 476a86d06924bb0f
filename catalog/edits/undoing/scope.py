"""The records that an undo looks at, and the claims that other jobs have on them, in two temporary tables.

No other job writes records meanwhile, so both can be made again after a worker is lost.
"""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Min, Q

from catalog.edits.compacting import records_met
from catalog.edits.models import Edit, Outcome
from catalog.edits.undoing.verdicts import EXISTENCE
from catalog.store import lookups
from catalog.store.relations import RECORDS
from common.bulk import execute, fetch, until_full

BATCH_SIZE = 8_000

_CLAIMS = f"outcome IN ('{Outcome.UNCHANGED}', '{Outcome.SKIPPED}') AND found_version IS NOT NULL"
# The records that the jobs wrote, and those that an earlier undo spared because this job had confirmed them.
_RECORDS = f"""
    CREATE TEMPORARY TABLE undo_records AS
    SELECT record_id, bool_or(is_own) AS is_own FROM (
        SELECT record_id, job_id = %(job)s AS is_own FROM imports_logentry
        WHERE job_id = ANY(%(jobs)s) AND new_version IS NOT NULL AND record_type = %(type)s
          AND (job_id = %(job)s OR outcome = '{Outcome.CORRECTED}')
        UNION ALL (
            SELECT record_id, false FROM imports_logentry
            WHERE job_id = ANY(%(sparing)s) AND outcome = '{Outcome.SKIPPED}' AND record_type = %(type)s
            INTERSECT SELECT record_id, false FROM {records_met("ARRAY[%(job)s::int8]", _CLAIMS)} AS own
            WHERE cardinality(%(sparing)s::int8[]) > 0
        )
    ) AS found GROUP BY record_id ORDER BY record_id
"""
_CLAIMED = f"""
    CREATE TEMPORARY TABLE undo_claims AS
    SELECT record_id, CASE outcome WHEN '{Outcome.SKIPPED}' THEN {EXISTENCE} ELSE found_version END AS version,
           max(job_id) AS job_id
    FROM {records_met("%(claimants)s::int8[]", _CLAIMS)} AS claims
    WHERE record_id IN (SELECT record_id FROM undo_records)
    GROUP BY 1, 2
"""
_NEXT = f"""
    SELECT record_id, is_own, label, size FROM undo_records, LATERAL (
        SELECT label, octet_length(marc) AS size FROM {RECORDS} AS record WHERE id = record_id LIMIT 1
    ) AS record
    WHERE record_id > %s ORDER BY record_id LIMIT %s
"""


class Candidate(NamedTuple):
    id: int
    # Whether the job itself wrote it.
    is_own: bool
    label: str
    size: int


def gather(job_id: int, with_jobs: Collection[int], record_type: str) -> None:
    sparing = list(
        Edit.objects.filter(nature=Edit.Nature.UNDO, job__counts__skipped__gt=0).values_list("pk", flat=True)
    )
    # Only a job that ran after some undone version was written can have confirmed one.
    undone = Edit.objects.filter(Q(pk=job_id) | Q(undone_by__in=sparing))
    claimants = Edit.objects.filter(nature=Edit.Nature.CHANGE, undone_by=None).exclude(pk=job_id)
    if since := undone.aggregate(since=Min("job__created_at"))["since"]:
        claimants = claimants.exclude(job__ended_at__lt=since)
    params = {"job": job_id, "jobs": [job_id, *with_jobs], "type": record_type, "sparing": sparing}
    drop()
    execute(f"{_RECORDS}; CREATE INDEX ON undo_records (record_id); ANALYZE undo_records", params)
    execute(
        f"{_CLAIMED}; CREATE INDEX ON undo_claims (record_id)", {"claimants": [*claimants.values_list("pk", flat=True)]}
    )


def drop() -> None:
    execute("DROP TABLE IF EXISTS pg_temp.undo_records, pg_temp.undo_claims")


def batch_after(record_id: int) -> list[Candidate]:
    found = [*map(Candidate._make, fetch(_NEXT, [record_id, BATCH_SIZE], indexed=True))]
    return until_full(found, (each.size for each in found), lookups.BATCH_BYTES)


def claims_on(batch: list[Candidate]) -> dict[int, dict[int, int]]:
    statement = "SELECT record_id, version, job_id FROM undo_claims WHERE record_id BETWEEN %s AND %s"
    claims = defaultdict[int, dict[int, int]](dict)
    for record_id, version, job_id in fetch(statement, [batch[0].id, batch[-1].id], indexed=True):
        claims[record_id][version] = job_id
    return claims
