"""Undoing an import: each record that it wrote gets back, as a new version, what it had before."""

from collections import Counter
from typing import NamedTuple

from catalog import store
from common.bulk import fetch, until_full
from imports import batches, log
from imports.models import LogEntry, Outcome
from imports.working_set import Held
from jobs.run import Run

BATCH_SIZE = 2_000

_LOGGED = """
    SELECT record_id, min(old_version) AS before, max(new_version) AS after,
           count(*) = max(new_version) - min(new_version) + 1 AS uninterrupted
    FROM imports_logentry
    WHERE job_id = %s AND new_version IS NOT NULL AND record_id > %s
    GROUP BY record_id ORDER BY record_id LIMIT %s
"""
_NEXT = f"""
    SELECT record_id, before, (SELECT octet_length(marc) FROM catalog_record WHERE id = record_id)
    FROM ({_LOGGED}) AS logged ORDER BY record_id
"""
# Content decides, not the version's number, so that imports can be undone one after another.
_WRITTEN = f"""
    SELECT record.id, record.record_type, record.label, record.job_id, written.before,
           written.uninterrupted AND NOT record.undone AND record.digest = coalesce(after.digest, record.digest),
           CASE WHEN written.before = 0 THEN record.undone ELSE record.digest = before.digest END
    FROM ({_LOGGED}) AS written
    -- LIMIT keeps these as one index probe for each record, however stale the statistics.
    JOIN LATERAL (SELECT * FROM catalog_record WHERE id = written.record_id LIMIT 1) AS record ON true
    LEFT JOIN LATERAL (
        SELECT digest FROM catalog_recordversion WHERE record_id = record.id AND version = written.after LIMIT 1
    ) AS after ON true
    LEFT JOIN LATERAL (
        SELECT digest FROM catalog_recordversion WHERE record_id = record.id AND version = written.before LIMIT 1
    ) AS before ON true
    ORDER BY record.id
"""


class _Written(NamedTuple):
    id: int
    record_type: str
    label: str
    last_job_id: int | None
    version_before: int
    is_as_imported: bool
    is_as_before: bool


def undo(run: Run) -> None:
    import_id = run.params["job"]
    written = LogEntry.objects.filter(job_id=import_id, new_version__isnull=False)
    total = written.values("record_id").distinct().count()
    run.progress(run.checkpoint.get("done", 0), total, "Restoring records")
    while rows := fetch(_NEXT, [import_id, run.checkpoint.get("record_id", 0), BATCH_SIZE], indexed=True):
        size = len(until_full(rows, (row[2] for row in rows), batches.BATCH_BYTES))
        done = run.checkpoint.get("done", 0)
        with run.step() as step:
            store.lock_catalog()
            rows = fetch(_WRITTEN, [import_id, step.checkpoint.get("record_id", 0), size], indexed=True)
            entries = _restore([_Written(*row) for row in rows], import_id, run.job.pk, done)
            log.write(run.job.pk, entries)
            step.count(**Counter([entry.outcome for entry in entries]))
            step.checkpoint.update(record_id=rows[-1][0], done=done + size)
        run.progress(done + size)


def _restore(records: list[_Written], import_id: int, job_id: int, done: int) -> list[log.Entry]:
    versions = {each.id: each.version_before for each in records if each.is_as_imported}
    store.write(reverted := store.reversions(versions, store.current_plan()), job_id)
    changes = {change.record_id: change for change in reverted}
    entries = []
    for position, record in enumerate(records, done + 1):
        entry = log.Entry(position, record.record_type, outcome=Outcome.RESTORED, label=record.label)
        entry.held = Held(record.id, record.record_type, b"", False, record.label)
        if change := changes.get(record.id):
            entry.label = change.prepared.label
            entry.change = change if change.changed else None
            entry.reason = "" if record.version_before else "The import created it, so it was removed."
        else:
            entry.outcome, entry.reason = Outcome.SKIPPED, _why_spared(record, import_id)
        entries.append(entry)
    return entries


def _why_spared(record: _Written, import_id: int) -> str:
    if record.is_as_before:
        return "It is already as it was before the import."
    if record.last_job_id == import_id:
        return "Something else changed it while the import was running."
    by = f"job {record.last_job_id}" if record.last_job_id else "a person"
    return f"It has been changed since, last by {by}."
