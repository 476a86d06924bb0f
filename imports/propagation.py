"""The last stage of an import: carrying the headings that it changed into the bibs that use them."""

from collections.abc import Callable, Collection, Iterable
from concurrent.futures import Executor
from functools import partial
from itertools import chain

from django.conf import settings

from catalog import store
from catalog.keys import AUTHORITY, BIB
from catalog.linking.corrections import propagation
from catalog.linking.corrections.propagation import Bib, Correction, Page
from catalog.linking.links.usage import left_for_review
from catalog.linking.models import DueHeading, Heading, HeadingChange
from catalog.linking.rehearsal import play_rehearsal
from catalog.sql import NUMBERS, numbers
from common.bulk import batched, execute, fetch
from imports import batches, leftovers, log
from imports.models import LogEntry, Outcome
from imports.profiles.specs import ActionSpec
from imports.protection import Protection
from imports.targets import Catalogue
from imports.working_set import Held
from jobs.run import Run

CHUNK_SIZE = 750
# A dry run's new bibs have negative ids. They are due in the place of this less their id, so after the stored ones.
NEW_BIBS = 10**15


def propagate(run: Run, action: ActionSpec, target: Catalogue) -> None:
    """Corrections are not records of the file, so they are counted in the job's result and not among its outcomes."""
    job_id, dry_run = run.job.pk, run.params["dry_run"]
    if "bib_id" not in run.checkpoint:
        run.progress(stage="Looking for bibs that use the changed headings")
        with run.step() as step:
            cut_short = leftovers.cut_short_before(run.job)
            take_over = partial(leftovers.take_over, cut_short, job_id) if cut_short else None
            if to_review := (_rehearse if dry_run else _conclude)(job_id, action, take_over):
                step.result["to_review"] = to_review
            total = propagation.gather(job_id)
            step.checkpoint.update(bib_id=0 if total else None, bibs=total, bibs_seen=0)
    drafts = partial(_due_drafts, job_id) if dry_run else None
    read_page = partial(propagation.read_page, job_id, is_protected=Protection(action), drafts=drafts)
    with batches.process_pool() as pool:
        ahead: tuple[Page, Iterable[Correction]] | None = None
        while (after := run.checkpoint["bib_id"]) is not None:
            records = run.job.total
            run.progress(records + run.checkpoint["bibs_seen"], records + run.checkpoint["bibs"], "Correcting bibs")
            with run.step() as step:
                target.lock()
                page = read_page(after)
                # Another job may have written these bibs, or decided on their headings, since they were read ahead.
                pending = ahead[1] if ahead and ahead[0] == page else _start(page, pool)
                if page.last_id:
                    following = read_page(page.last_id)
                    ahead = following, _start(following, pool)
                found = list(pending)
                if not dry_run:
                    propagation.note_results(page, found)
                entries = [
                    _entry(position, each) for position, each in enumerate(found, step.checkpoint["position"] + 1)
                ]
                target.write([entry.change for entry in entries if entry.change])
                log.write(job_id, entries)
                corrected = sum(bool(each.prepared) for each in found)
                log.tally(run, step, corrected=corrected, not_corrected=len(found) - corrected)
                step.checkpoint["position"] += len(found)
                step.checkpoint["bibs_seen"] += page.seen
                step.checkpoint["bib_id"] = page.last_id


def _conclude(job_id: int, action: ActionSpec, take_over: Callable[[], None] | None) -> int:
    """Complete the due headings, and return how many others are left for review."""
    if take_over:
        take_over()
    entries = LogEntry.objects.filter(job_id=job_id)
    may_add = action.write_identifiers or HeadingChange.objects.filter(job_id=job_id).exists()
    if may_add and Heading.objects.exists() and all(entries.filter(record_type=t).exists() for t in (AUTHORITY, BIB)):
        propagation.complete_for_own_bibs(job_id, action.write_identifiers)
    return left_for_review(job_id)


def _rehearse(job_id: int, action: ActionSpec, take_over: Callable[[], None] | None) -> int:
    """The same for a dry run. No index knows the headings of its own bibs, so all of those are due."""
    to_review = play_rehearsal(
        job_id, lambda ids: {bib.id: bib.marc for bib in _drafts(job_id, ids)}, action.write_identifiers, take_over
    )
    if DueHeading.objects.filter(job_id=job_id).exists():
        execute(
            f"""
            INSERT INTO linking_duebib (job_id, bib_id)
            SELECT job_id, CASE WHEN record_id < 0 THEN {NEW_BIBS} - record_id ELSE record_id END
            FROM imports_draft WHERE job_id = %s AND record_type = %s ON CONFLICT DO NOTHING
            """,
            [job_id, BIB],
        )
    return to_review


def _drafts(job_id: int, ids: Collection[int]) -> list[Bib]:
    statement = f"""
        SELECT latest.* FROM unnest({NUMBERS}) AS wanted, LATERAL (
            SELECT record_id, label, digest, marc, false, deleted, job_id FROM imports_draft
            WHERE job_id = %s AND record_id = wanted ORDER BY version DESC LIMIT 1
        ) AS latest
    """
    return list(map(Bib._make, fetch(statement, [numbers(ids), job_id], indexed=True)))


def _due_drafts(job_id: int, places: list[int]) -> dict[int, Bib]:
    by_id = {NEW_BIBS - place if place > NEW_BIBS else place: place for place in places}
    return {by_id[bib.id]: bib for bib in _drafts(job_id, by_id)}


def _start(page: Page, pool: Executor) -> Iterable[Correction]:
    """Other processes correct a long page while this one writes the page before."""
    parts = [page._replace(bibs=bibs) for bibs in batched(page.bibs, CHUNK_SIZE)]
    mapping = pool.map if settings.IMPORT_PROCESSES and len(parts) > 1 else map
    return chain.from_iterable(mapping(propagation.corrections, parts))


def _entry(position: int, correction: Correction) -> log.Entry:
    outcome = Outcome.CORRECTED if correction.prepared else Outcome.NOT_CORRECTED
    entry = log.Entry(position, BIB, outcome=outcome, label=correction.label, reason=correction.reason)
    entry.held = Held(correction.bib_id, BIB, b"", False, correction.label)
    entry.change = store.Change(correction.prepared, correction.bib_id) if correction.prepared else None
    return entry
