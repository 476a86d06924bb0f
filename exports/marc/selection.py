"""Choose an export's records and deal them into parts, which other workers start on at once.

They are chosen in one snapshot, and written as they were at its `moment`. The checkpoint holds that, how many
records are `selected`, and where to go on reading.
"""

import sys
from collections import Counter

import numpy as np
from django.conf import settings

from catalog.models import Record
from catalog.search import choosing
from catalog.search.lists import id_lists
from catalog.search.lists.resolving import Refusal
from catalog.store import moments, reading
from catalog.store.reading import Ids
from common import bulk
from common.snapshots import Snapshot, held_snapshot
from exports.marc.models import Problem, Slice
from exports.marc.params import ExportParams
from jobs.models import Part
from jobs.run import JobError, Run, Step, WaitForParts

SUPPRESSED = Refusal("exported", "The record is suppressed from discovery.")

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
    with held_snapshot() as snapshot:
        with snapshot.entered():
            moment = moments.now()
        if run.checkpoint.get("moment", moment) != moment:
            _start_again(run)
        run.checkpoint["moment"] = moment  # The next step saves it.
        (_select_listed if run.params["source"] == "ids" else _select_matching)(run, snapshot)


def forget(job_id: int) -> None:
    Slice.objects.filter(job_id=job_id).delete()
    Problem.objects.filter(job_id=job_id).delete()


def _start_again(run: Run[ExportParams]) -> None:
    """Discard an earlier attempt's work: its snapshot ended with its worker, and records have changed since."""
    parts = run.job.parts.exclude(number=0)
    if parts.exclude(state=Part.State.DONE).exists():
        raise WaitForParts
    run.job.refresh_from_db(fields=["counts"])
    with run.step() as step:
        forget(run.job.pk)
        run.job.files.all().delete()
        parts.update(progress_done=0)
        step.counts.subtract(run.job.counts)
        for key in ("moment", "after", "listed", "part", "room", "selected"):
            step.checkpoint.pop(key, None)


def of_part(job_id: int, part: int) -> Ids:
    """The part's record ids, in order."""
    slices = Slice.objects.filter(job_id=job_id, part=part).order_by("pk")
    rows = bulk.fetch(*slices.values_list("record_ids").query.sql_with_params())
    return np.frombuffer(b"".join(record_ids for (record_ids,) in rows), np.int64)


def _select_matching(run: Run[ExportParams], snapshot: Snapshot) -> None:
    run.progress(stage="Finding the records")
    for record_ids in snapshot.each(choosing.batches(run, run.checkpoint.get("after", 0))):
        with run.step() as step:
            _deal(run, step, record_ids)
            step.checkpoint["after"] = record_ids.item(-1)
    if run.params["source"] == "import" and not run.checkpoint.get("selected"):
        raise JobError(f"Job {run.params['import_job']} has no records to export: it was undone, or they are deleted.")


def _select_listed(run: Run[ExportParams], snapshot: Snapshot) -> None:
    seen = choosing.Seen()
    for part in range(1, run.checkpoint.get("part", 0) + 1):
        seen.add(of_part(run.job.pk, part))
    passed_over = id_lists.PassedOver()
    with snapshot.entered():
        suppressed = reading.ids_of(Record.objects.filter(suppressed=True))
    listed = choosing.read_list(run, seen, passed_over, skip=run.checkpoint.get("listed", 0))
    for batch, first, record_ids, is_new, refused in snapshot.each(listed):
        marked = dict.fromkeys(np.flatnonzero(is_new & np.isin(record_ids, suppressed)).tolist(), SUPPRESSED)
        with run.step() as step:
            _deal(run, step, record_ids[is_new])
            rows = (
                (run.job.pk, first + index, batch.sheet, batch.lines[index], batch.ids[index], *remark)
                for index, remark in {**refused, **marked}.items()
            )
            bulk.copy_rows(Problem._meta.db_table, _PROBLEM_COLUMNS, rows)
            step.count(**Counter(refusal.outcome for refusal in refused.values()))
            step.checkpoint["listed"] = first + len(batch.ids)
            step.result |= {"headings": passed_over.headings, "ignored": passed_over.other_cells}


def _deal(run: Run[ExportParams], step: Step, record_ids: Ids) -> None:
    """Fill the open part and then new ones. The last stays open, for the main part to write."""
    first_room = sys.maxsize if "columns" in run.params else settings.MARC_PART_RECORDS  # A table is one file.
    part, room = step.checkpoint.get("part", 1), step.checkpoint.get("room", first_room)
    start = 0
    while start < len(record_ids):
        if not room:
            step.add_parts([{"part": part, "moment": step.checkpoint["moment"]}])
            part, room = part + 1, settings.MARC_PART_RECORDS
        taken = record_ids[start : start + room]
        bulk.copy_rows(Slice._meta.db_table, _SLICE_COLUMNS, [(run.job.pk, part, taken.tobytes())])
        start, room = start + len(taken), room - len(taken)
    step.checkpoint.update(part=part, room=room, selected=step.checkpoint.get("selected", 0) + len(record_ids))
