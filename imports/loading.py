"""An import from end to end: frame the file, then apply its batches in order, each with its checkpoint."""

from collections import Counter
from contextlib import closing

from catalog.indexes import ensure_index
from catalog.store import current_plan
from imports import batches, log
from imports.applying import Application
from imports.incoming import Reader
from imports.profiles.specs import JobSpec
from imports.targets import Catalogue, Rehearsal
from jobs.run import Run


def load(run: Run) -> None:
    params = run.params
    reader = Reader(JobSpec.model_validate(params["profile"]), params["encoding"], params["repair_double_encoding"])
    target = Rehearsal(run.job.pk) if params["dry_run"] else Catalogue(run.job.pk)
    with batches.rare_collections():
        _apply_file(run, reader, target)


def _apply_file(run: Run, reader: Reader, target: Catalogue) -> None:
    done = run.checkpoint.get("position", 0)
    remaining = batches.cut(
        run.open_upload(run.params["upload"]),
        run.folder,
        done,
        lambda fraction: run.progress(stage=f"Checking the file, {fraction:.0%}"),
    )
    if not remaining:
        return
    _build_indexes(run, reader)
    plan = current_plan()
    run.progress(done, remaining[-1].last, "Trying records" if run.params["dry_run"] else "Loading records")
    with closing(batches.read_ahead(remaining, reader, plan)) as read:
        for batch, items in read:
            with run.step() as step:
                entries = Application(batch, items, reader, plan, target).apply()
                log.write(run.job.pk, entries)
                step.count(**Counter([entry.outcome for entry in entries]))
                step.result["warned"] = run.job.result.get("warned", 0) + sum(bool(e.warnings) for e in entries)
                step.result["unmatched"] = run.job.result.get("unmatched", 0) + sum(e.unmatched for e in entries)
                step.checkpoint["position"] = batch.last
            batch.path.unlink()
            run.progress(batch.last)


def _build_indexes(run: Run, reader: Reader) -> None:
    for record_type, rules in reader.rules.items():
        for spec in [spec for rule in rules for spec in rule.indexes]:

            def report(done: int, total: int, name: str = str(spec)) -> None:
                run.progress(stage=f"Indexing {name} for the first time, {done / (total or 1):.0%}")

            ensure_index(record_type, spec, report)
