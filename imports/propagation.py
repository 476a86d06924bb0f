"""The last stage of an import: carrying the headings that it changed into the bibs that use them."""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import repeat

from django.conf import settings

from catalog import store
from catalog.keys import BIB
from catalog.linking import pipeline
from common.bulk import batched
from imports import batches, log
from imports.models import Outcome
from imports.profiles.merging import protector
from imports.profiles.specs import ActionSpec
from imports.targets import Catalogue
from imports.working_set import Held
from jobs.run import Run

CHUNK_SIZE = 500


def propagate(run: Run, action: ActionSpec, target: Catalogue) -> None:
    """These bibs were not in the file, so they are counted in the job's result and not among its outcomes."""
    dry_run = run.params["dry_run"]
    if "bib_id" not in run.checkpoint:
        run.progress(stage="Looking for bibs that use the changed headings")
        if not (total := pipeline.gather(run.job.pk, dry_run)):
            return
        with run.step() as step:
            step.checkpoint.update(bib_id=0, bibs=total, bibs_seen=0)
    with batches.process_pool() as pool:
        while (after := run.checkpoint["bib_id"]) is not None:
            records = run.job.total
            run.progress(records + run.checkpoint["bibs_seen"], records + run.checkpoint["bibs"], "Correcting bibs")
            with run.step() as step:
                page = pipeline.corrections(run.job.pk, protector(action), after, dry_run)
                changes: dict[object, store.Change] = {}
                for chunk in _changes(page.corrections, pool):
                    target.write(chunk)
                    changes |= {change.target: change for change in chunk}
                numbered = enumerate(page.corrections, step.checkpoint["position"] + 1)
                entries = [_entry(position, each, changes.get(each.bib_id)) for position, each in numbered]
                entries = [entry for entry in entries if not entry.change or entry.change.changed]
                log.write(run.job.pk, entries)
                corrected = sum(bool(entry.change) for entry in entries)
                log.tally(run, step, corrected=corrected, not_corrected=len(entries) - corrected)
                step.checkpoint["position"] += len(page.corrections)
                step.checkpoint["bibs_seen"] += page.seen
                step.checkpoint["bib_id"] = page.last_id


def _changes(corrections: list[pipeline.Correction], pool: Executor) -> Iterator[list[store.Change]]:
    """Other processes prepare the next chunks while the caller writes one."""
    chunks = list(batched(corrections, CHUNK_SIZE))
    mapping = pool.map if settings.IMPORT_PROCESSES and len(chunks) > 1 else map
    return mapping(pipeline.changes_for, chunks, repeat(store.current_plan()))


def _entry(position: int, correction: pipeline.Correction, change: store.Change | None) -> log.Entry:
    outcome = Outcome.CORRECTED if change else Outcome.NOT_CORRECTED
    entry = log.Entry(position, BIB, outcome=outcome, label=correction.label, reason=correction.reason)
    entry.held, entry.change = Held(correction.bib_id, BIB, b"", False, correction.label), change
    return entry
