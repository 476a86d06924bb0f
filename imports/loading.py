"""An import from end to end: frame the file, then apply its batches in order, each with its checkpoint."""

from collections import Counter

from catalog.linking.models import USAGE_INDEX
from catalog.store import WORD_INDEX, current_plan
from catalog.store.indexes import ensure_index
from common import gin
from imports import batches, log
from imports.applying import Application
from imports.incoming import Reader
from imports.profiles.specs import JobSpec
from imports.propagation import propagate
from imports.targets import Catalogue, Rehearsal
from jobs.run import Run, Step


def load(run: Run) -> None:
    params = run.params
    reader = Reader(JobSpec.model_validate(params["profile"]), params["encoding"], params["repair_double_encoding"])
    target = Rehearsal(run.job.pk) if params["dry_run"] else Catalogue(run.job.pk)
    if "bib_id" not in run.checkpoint:
        _apply_file(run, reader, target)
    propagate(run, reader.profile.action, target)


def _apply_file(run: Run, reader: Reader, target: Catalogue) -> None:
    done = run.checkpoint.get("position", 0)
    _build_indexes(run, reader)
    plan = current_plan()

    def report(fraction: float) -> None:
        run.progress(stage=f"Checking the file, {fraction:.0%}")

    with batches.process_pool((reader, plan)) as pool, gin.Merger(WORD_INDEX, USAGE_INDEX) as merger:
        remaining = batches.ReadAhead(pool, reader, plan)
        # Nothing is written until the whole file is cut, so that one which is refused changes nothing.
        last = done
        for batch in batches.cut(run.open_upload(run.params["upload"]), run.folder, done, report):
            remaining.add(batch)
            last = batch.last
        run.progress(done, last, "Trying records" if run.params["dry_run"] else "Loading records")
        for batch, items in remaining:
            with run.step() as step:
                _log(run, step, Application(batch, items, reader, plan, target).apply())
                step.checkpoint["position"] = batch.last
            run.progress(batch.last)
            items.clear()  # Or two batches would be in memory while the next is decoded.
            merger.added(batch.last - batch.first + 1)


def _log(run: Run, step: Step, entries: list[log.Entry]) -> None:
    log.write(run.job.pk, entries)
    step.count(**Counter([entry.outcome for entry in entries]))
    warned, unmatched = sum([bool(e.warnings) for e in entries]), sum([e.unmatched for e in entries])
    log.tally(run, step, warned=warned, unmatched=unmatched)


def _build_indexes(run: Run, reader: Reader) -> None:
    for record_type, criteria in reader.criteria.items():
        for spec in criteria.indexes:

            def report(done: int, total: int, name: str = str(spec)) -> None:
                run.progress(stage=f"Indexing {name} for the first time, {done / (total or 1):.0%}")

            ensure_index(record_type, spec, report)
