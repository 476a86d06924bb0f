"""Reading a file into the catalogue: frame it, then apply its batches in order, each in a step of its own."""

from typing import Any, NotRequired

from catalog.edits.editor import Editor
from catalog.edits.kinds import EditParams
from catalog.edits.models import Outcome
from catalog.edits.pool import process_pool
from catalog.store import current_plan
from catalog.store.indexes import ensure_index
from imports import batches
from imports.deciding import Decider
from imports.incoming import Reader
from imports.profiles.specs import JobSpec
from jobs.run import JobError, Run

# The log keeps each record that cannot be read, and a tiny archive can hold millions.
MOST_FAILED = 10_000


class ImportParams(EditParams):
    upload: int
    file: str
    size: int
    encoding: str
    repair_double_encoding: bool
    # A copy of the job profile, as `JobSpec` dumps it.
    profile: dict[str, Any]
    record_set: NotRequired[str]
    # The file has the whole set, so what it lacks is withdrawn.
    complete: NotRequired[bool]
    # For an unwatched load with no set: the number of records against which its deletes are judged for a hold.
    supplied: NotRequired[int]


def profile_of(params: ImportParams) -> JobSpec:
    return JobSpec.model_validate(params["profile"])


def load(editor: Editor, params: ImportParams, record_set_id: int | None = None) -> None:
    run = editor.run
    if run.checkpoint.get("is_read"):
        return
    # Each record has one outcome, saved with its batch. So the job's total is also where it resumes.
    done, reader, plan = run.job.total, _reader(params), current_plan()
    most_failed = run.job.counts.get(Outcome.FAILED, 0) + MOST_FAILED

    def report(fraction: float) -> None:
        run.progress(stage=f"Checking the file, {fraction:.0%}")

    with process_pool((reader, plan)) as pool:
        remaining = batches.ReadAhead(pool, reader, plan)
        # Nothing is written until the whole file is cut, so that one which is refused changes nothing.
        last = done
        for batch in batches.cut(run.open_upload(params["upload"]), run.folder, done, report):
            remaining.add(batch)
            last = batch.last
        run.progress(done, last, "Trying records" if params.get("dry_run") else "Loading records")
        for batch, items in remaining:
            if run.job.counts.get(Outcome.FAILED, 0) > most_failed:
                raise JobError(
                    f"More than {MOST_FAILED:,} records could not be read, so the import stopped after record "
                    f"{batch.first - 1:,} of {last:,}. The file is probably damaged, or not MARC."
                )
            with editor.step() as step:
                Decider(batch, items, reader, plan, record_set_id).apply(editor, step)
                step.checkpoint.update(position=batch.last, is_read=batch.last == last)
            run.progress(batch.last)
            items.clear()  # Or two batches would be in memory while the next is decoded.


def build_indexes(run: Run[ImportParams]) -> None:
    for record_type, criteria in _reader(run.params).criteria.items():
        for spec in criteria.indexes:

            def report(done: int, total: int, name: str = str(spec)) -> None:
                run.progress(stage=f"Indexing {name} for the first time, {done / (total or 1):.0%}")

            ensure_index(record_type, spec, report)


def _reader(params: ImportParams) -> Reader:
    return Reader(profile_of(params), params["encoding"], params["repair_double_encoding"])
