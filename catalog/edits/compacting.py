"""Dropping log entries, while keeping which records each job met.

An undo must know which jobs found a record unchanged, and so must the query term `job`. The record ids are run-length
encoded, in rows that jobs share, so a reload of the same records adds only its job's number.
"""

from collections.abc import Collection

from catalog.edits.models import Outcome
from common.bulk import fetch

# They wrote nothing and report no fault, so they go when the job expires.
EXPIRING = (Outcome.UNCHANGED, Outcome.SKIPPED)
LAST_POSITION = 2**31 - 1
# A row has the ids of one block of this many, so that a change in one block leaves the others shared.
_BLOCK = 2**16
# Rows are locked in the order of their digests, against deadlock.
_COMPACT = f"""
    WITH gone AS (
        DELETE FROM imports_logentry
        WHERE job_id = %(job)s AND position BETWEEN %(first)s AND %(last)s AND outcome = ANY(%(outcomes)s)
        RETURNING record_id, outcome, CASE WHEN new_version IS NULL THEN old_version END AS found_version
    ), blocks AS (
        SELECT outcome, found_version, range_agg(int8range(record_id, record_id + 1)) AS record_ids
        FROM gone WHERE record_id IS NOT NULL GROUP BY outcome, found_version, record_id / {_BLOCK}
    ), inserted AS (
        INSERT INTO edits_compactentries AS kept (digest, outcome, found_version, record_ids, job_ids)
        SELECT encode(substr(sha256(convert_to(blocks::text, 'UTF8')), 1, 16), 'hex')::uuid, *, ARRAY[%(job)s::int8]
        FROM blocks ORDER BY 1
        ON CONFLICT (digest) DO UPDATE SET job_ids = kept.job_ids || excluded.job_ids
    )
    SELECT count(*) FROM gone
"""


def compact(job_id: int, outcomes: Collection[str], first: int = 1, last: int = LAST_POSITION) -> int:
    """Returns how many entries it dropped."""
    params = {"job": job_id, "outcomes": [*map(str, outcomes)], "first": first, "last": last}
    return int(fetch(_COMPACT, params)[0][0])


def records_met(job_ids: str, condition: str) -> str:
    """A subquery for the `job_id`, `record_id`, `outcome` and `found_version` of entries, compacted or not.

    The arguments are SQL: an array, and a condition on the last two columns. OFFSET 0 is an optimisation fence, so
    that only the wanted ranges are expanded.
    """
    return f"""(
        SELECT * FROM (
            SELECT job_id, record_id, outcome, CASE WHEN new_version IS NULL THEN old_version END AS found_version
            FROM imports_logentry WHERE job_id = ANY({job_ids})
        ) AS logged WHERE {condition}
        UNION ALL
        SELECT job_id, generate_series(lower(ids), upper(ids) - 1), outcome, found_version FROM (
            SELECT * FROM edits_compactentries, unnest(job_ids) AS job_id
            WHERE job_ids && {job_ids} AND job_id = ANY({job_ids}) AND {condition} OFFSET 0
        ) AS wanted, unnest(record_ids) AS ids
    )"""
