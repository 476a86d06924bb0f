"""The last stage of an import: carrying the headings that it changed into the bibs that use them."""

from catalog import store
from catalog.keys import BIB
from catalog.linking import pipeline
from catalog.preparation import Plan, prepare
from imports import log
from imports.models import Outcome
from imports.profiles.merging import protector
from imports.profiles.specs import ActionSpec
from imports.targets import Catalogue
from imports.working_set import Held
from jobs.run import Run


def propagate(run: Run, action: ActionSpec, target: Catalogue) -> None:
    """These bibs were not in the file, so they are counted in the job's result and not among its outcomes."""
    dry_run = run.params["dry_run"]
    if "bib_id" not in run.checkpoint:
        run.progress(stage="Looking for bibs that use the changed headings")
        if not (total := pipeline.gather(run.job.pk, dry_run)):
            return
        with run.step() as step:
            step.checkpoint.update(bib_id=0, bibs=total, bibs_seen=0)
    while (after := run.checkpoint["bib_id"]) is not None:
        records = run.job.total
        run.progress(records + run.checkpoint["bibs_seen"], records + run.checkpoint["bibs"], "Correcting bibs")
        with run.step() as step:
            page = pipeline.corrections(run.job.pk, protector(action), after, dry_run)
            plan = store.current_plan()
            first = step.checkpoint["position"] + 1
            entries = [_entry(position, each, plan) for position, each in enumerate(page.corrections, first)]
            target.write([entry.change for entry in entries if entry.change])
            entries = [entry for entry in entries if not entry.change or entry.change.changed]
            log.write(run.job.pk, entries)
            corrected = sum(bool(entry.change) for entry in entries)
            log.tally(run, step, corrected=corrected, not_corrected=len(entries) - corrected)
            step.checkpoint["position"] += len(page.corrections)
            step.checkpoint["bibs_seen"] += page.seen
            step.checkpoint["bib_id"] = page.last_id


def _entry(position: int, correction: pipeline.Correction, plan: Plan) -> log.Entry:
    entry = log.Entry(position, BIB, outcome=Outcome.NOT_CORRECTED, label=correction.label, reason=correction.reason)
    entry.held = Held(correction.bib_id, BIB, b"", False, correction.label)
    if correction.record:
        entry.outcome = Outcome.CORRECTED
        entry.change = store.Change(prepare(correction.record, plan), correction.bib_id)
    return entry
