"""Choose an export's records and deal them into parts, which other workers start on at once.

The checkpoint holds how many records are `selected`, and where to go on reading.
"""

from collections import Counter
from typing import Any, Protocol, runtime_checkable

import numpy as np
from django.conf import settings
from django.db.models import QuerySet
from numpy.typing import NDArray

from catalog.forms import search_for
from catalog.models import JobWrite, Record, RecordQuerySet
from catalog.store import reading
from catalog.store.reading import Ids
from common import bulk
from exports.marc import id_lists
from exports.marc.models import Problem, Slice
from exports.marc.params import ExportParams
from exports.marc.resolving import Refusal, Resolver
from jobs import kinds
from jobs.models import Job
from jobs.run import JobError, Run, Step

QUERY_BATCH = 100_000
DUPLICATE = Refusal("duplicate", "An earlier line names the same record.")

_LOADED = ("created", "updated", "unchanged", "deleted")
_SLICE_COLUMNS = {"job_id": "int8", "part": "int4", "record_ids": "bytea"}
_PROBLEM_COLUMNS = {
    "job_id": "int8",
    "position": "int8",
    "sheet": "text",
    "line": "int8",
    "text": "text",
    "outcome": "text",
    "reason": "text",
}


def select(run: Run[ExportParams]) -> None:
    if run.params["source"] == "ids":
        _select_listed(run)
    else:
        _select_matching(run)


def of_part(job_id: int, part: int) -> Ids:
    """The part's record ids, in order."""
    slices = Slice.objects.filter(job_id=job_id, part=part).order_by("pk")
    rows = bulk.fetch(*slices.values_list("record_ids").query.sql_with_params())
    return np.frombuffer(b"".join(record_ids for (record_ids,) in rows), np.int64)


def matching(params: ExportParams) -> RecordQuerySet:
    """The records of an export that has no ID list."""
    if params["source"] == "search":
        return search_for(params["record_type"], params["search"]).records()
    records = Record.objects.existing() if params["include_deleted"] else Record.objects.live()
    if params["record_type"]:
        records = records.filter(record_type=params["record_type"])
    if params["source"] == "import":
        logged = _logged(params["import_job"])
        return records.written_by(params["import_job"]) if logged is None else records.filter(id__in=logged)
    return records


@runtime_checkable
class KeepsLog(Protocol):
    """A kind of job that knows every record that its file named, including those that it left unchanged."""

    def record_ids(self, job: Job) -> QuerySet[Any, Any]: ...


def _logged(job_id: int) -> QuerySet[Any, Any] | None:
    job = Job.objects.filter(pk=job_id).first()
    return kind.record_ids(job) if job and isinstance(kind := kinds.of(job), KeepsLog) else None


def has_records(job_id: int) -> bool:
    """Every job's page asks, so this goes by an import's counts and not its log."""
    job = Job.objects.filter(pk=job_id).first()
    if job and isinstance(kinds.of(job), KeepsLog):
        return not job.params["dry_run"] and any(job.counts.get(outcome) for outcome in _LOADED)
    return JobWrite.objects.filter(job_id=job_id).exists()


def search_summary(query: dict[str, str]) -> str:
    return ", ".join(
        f"“{value}”" if name == "q" else f"{name.replace('_', ' ')}: {value}" for name, value in query.items()
    )


def _select_matching(run: Run[ExportParams]) -> None:
    records = matching(run.params).order_by("id")
    run.progress(stage="Finding the records")
    while True:
        following = records.filter(id__gt=run.checkpoint.get("after", 0))[:QUERY_BATCH]
        record_ids = reading.ids_of(following)
        if len(record_ids):
            with run.step() as step:
                _deal(run, step, record_ids)
                step.checkpoint["after"] = record_ids.item(-1)
        if len(record_ids) < QUERY_BATCH:
            break
    if run.params["source"] == "import" and not run.checkpoint.get("selected"):
        raise JobError(f"Job {run.params['import_job']} has no records to export: it was undone, or they are deleted.")


def _select_listed(run: Run[ExportParams]) -> None:
    params = run.params
    resolver = Resolver(params["record_type"], params["id_kind"], params["include_deleted"])
    seen = _Seen()
    for part in range(1, run.checkpoint.get("part", 0) + 1):
        seen.add(of_part(run.job.pk, part))
    position = run.checkpoint.get("listed", 0)
    passed_over = id_lists.PassedOver()
    for batch in id_lists.read(run.open_upload(params["upload"]), passed_over, skip=position):
        first, position = position, position + len(batch.ids)
        if position > settings.MARC_MAX_IDS:
            raise JobError(f"The list has more than {settings.MARC_MAX_IDS:,} IDs, which is the limit.")
        expected = int(position / batch.fraction_read) if batch.fraction_read else position
        run.progress(total=expected, stage="Looking up the IDs")
        record_ids, refused = resolver.resolve(batch.ids, batch.kind)
        is_new = seen.add(record_ids)
        refused = {index: refused.get(index, DUPLICATE) for index in np.flatnonzero(~is_new).tolist()}
        with run.step() as step:
            _deal(run, step, record_ids[is_new])
            rows = (
                (run.job.pk, first + index, batch.sheet, batch.lines[index], batch.ids[index], *refusal)
                for index, refusal in refused.items()
            )
            bulk.copy_rows(Problem._meta.db_table, _PROBLEM_COLUMNS, rows)
            step.count(**Counter(refusal.outcome for refusal in refused.values()))
            step.checkpoint["listed"] = position
            step.result |= {"headings": passed_over.headings, "ignored": passed_over.other_cells}
    if not position:
        raise JobError("The list has no IDs.")


class _Seen:
    """The records that a list has named so far, at one bit each, since it may name tens of millions."""

    def __init__(self) -> None:
        self._bits = np.ones(1, np.uint8)  # 0 stands for no record, so it is never new.

    def add(self, record_ids: Ids) -> NDArray[np.bool_]:
        """Says of each whether this is the first time that it is named."""
        places, bits = record_ids >> 3, (1 << (record_ids & 7)).astype(np.uint8)
        if (lacking := places.max(initial=0) + 1 - len(self._bits)) > 0:
            self._bits = np.pad(self._bits, (0, lacking))
        is_new: NDArray[np.bool_] = self._bits[places] & bits == 0
        if not np.diff(np.sort(record_ids[is_new])).all():  # Much quicker than finding the repeats.
            is_new[np.setdiff1d(np.arange(len(is_new)), np.unique(record_ids, return_index=True)[1])] = False
        np.bitwise_or.at(self._bits, places, bits)
        return is_new


def _deal(run: Run[ExportParams], step: Step, record_ids: Ids) -> None:
    """Fill the open part and then new ones. The last stays open, for the main part to write."""
    part, room = step.checkpoint.get("part", 1), step.checkpoint.get("room", settings.MARC_PART_RECORDS)
    start = 0
    while start < len(record_ids):
        if not room:
            step.add_parts([{"part": part}])
            part, room = part + 1, settings.MARC_PART_RECORDS
        taken = record_ids[start : start + room]
        bulk.copy_rows(Slice._meta.db_table, _SLICE_COLUMNS, [(run.job.pk, part, taken.tobytes())])
        start, room = start + len(taken), room - len(taken)
    step.checkpoint.update(part=part, room=room, selected=step.checkpoint.get("selected", 0) + len(record_ids))
