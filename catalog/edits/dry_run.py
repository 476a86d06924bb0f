"""A dry run is the real run in a transaction that is rolled back, so the two cannot differ.

Its log, and the versions that the log shows, are copied out before the rollback and in again after it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from django.db.models import Max

from catalog import store
from catalog.edits import log
from catalog.edits.models import DryRunVersion, LogEntry
from catalog.models import Record
from catalog.store.relations import VERSIONS
from common import bulk
from jobs.models import Job
from jobs.run import Run

_BLOCK_BYTES = 2**20


def _shown(record_id: str) -> str:
    """The id for the log, negative if the record would be created, whether in a new row or an undone one."""
    is_new = f"{record_id} > %(last)s OR {record_id} = ANY(%(revived)s::int8[])"
    return f"CASE WHEN {is_new} THEN -{record_id} ELSE {record_id} END"


_IDS = {
    "record_id": _shown("record_id"),
    "candidates": f"(SELECT array_agg({_shown('id')}) FROM unnest(candidates) AS id)",
}
_LOG = f"SELECT {', '.join(_IDS.get(name, name) for name in log.COLUMNS)} FROM imports_logentry WHERE job_id = %(job)s"
_VERSIONS = f"""
    SELECT job_id, {_shown("record_id")}, new_version, marc FROM imports_logentry AS entry, LATERAL (
        SELECT marc FROM {VERSIONS} AS versions WHERE record_id = entry.record_id AND version = new_version LIMIT 1
    ) AS written
    WHERE job_id = %(job)s AND new_version IS NOT NULL
"""
_KEPT = {
    f"imports_logentry ({', '.join(log.COLUMNS)})": _LOG,
    "imports_draft (job_id, record_id, version, marc)": _VERSIONS,
}


def perform(run: Run[Any], work: Callable[[], None]) -> None:
    if run.checkpoint:
        return
    files = {table: run.folder / f"dry-run-{number}" for number, table in enumerate(_KEPT)}
    with run.rolled_back() as would:
        store.lock_catalog()
        last = Record.objects.aggregate(last=Max("id", default=0))["last"]
        work()
        run.progress(stage="Keeping the log")
        revived = LogEntry.objects.filter(job=run.job, record_id__lte=last, new_version__isnull=False, old_version=0)
        params = {"job": run.job.pk, "last": last, "revived": [*revived.values_list("record_id", flat=True)]}
        for table, query in _KEPT.items():
            _copy_out(query, params, files[table])
    with run.step() as step:
        for table, path in files.items():
            _copy_in(table, path)
        step.counts, step.result, step.checkpoint["done"] = would.counts, would.result, True


def forget(job: Job) -> None:
    for model in (LogEntry, DryRunVersion):
        model.objects.filter(job=job).delete()


def _copy_out(query: str, params: dict[str, Any], path: Path) -> None:
    statement = f"COPY ({query}) TO STDOUT (FORMAT binary)"
    with bulk.using_indexes(), bulk.copying(statement, params) as copy, path.open("wb") as file:
        file.writelines(copy)


def _copy_in(table: str, path: Path) -> None:
    with bulk.copying(f"COPY {table} FROM STDIN (FORMAT binary)") as copy, path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            copy.write(block)
