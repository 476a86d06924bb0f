"""The last stage of every job that changes records: carrying its due headings into the bibs that use them."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from itertools import chain

from catalog import linking, store
from catalog.edits import log
from catalog.edits.editor import Editor
from catalog.edits.models import Edit, Outcome
from catalog.edits.pool import mapped, process_pool
from catalog.edits.protections import protections_of
from catalog.keys import AUTHORITY, BIB
from common.bulk import batched
from jobs.run import Step

CHUNK_SIZE = 750
_STAGE = "corrections"


def follow_changed_authorities(editor: Editor, *, write_identifiers: bool = False) -> None:
    """For a job that may have changed authorities. It also finishes what stopped jobs left undone for them."""

    def find_bibs(step: Step) -> None:
        stopped = Edit.objects.filter(stopped=True, undone_by=None, nature=Edit.Nature.CHANGE)
        met = editor.entries.exclude(outcome=Outcome.SKIPPED).values("record_id")
        linking.take_over(stopped.values_list("pk", flat=True), met, editor.job_id)
        may_add = write_identifiers or linking.has_changed_headings(editor.job_id)
        if may_add and all(editor.entries.filter(record_type=each).exists() for each in (AUTHORITY, BIB)):
            linking.complete_for_own_bibs(editor.job_id, write_identifiers)
        if to_review := linking.left_for_review(editor.job_id):
            step.result["to_review"] = to_review
        linking.gather(editor.job_id)

    correct_bibs(editor, find_bibs)


def correct_bibs(editor: Editor, find_bibs: Callable[[Step], object]) -> None:
    """`find_bibs` calls `linking.gather` or `linking.choose_bibs`."""
    run = editor.run
    # A stopped job loses its due headings, so the stage restarts whenever Resume has queued the job again.
    turn = run.job.queued_at.isoformat()
    if run.checkpoint.get(_STAGE, {}).get("turn") != turn:
        run.progress(stage="Looking for bibs that use the changed headings")
        with editor.step() as step:
            if again := editor.entries.filter(outcome=Outcome.NOT_CORRECTED).delete()[0]:
                editor.count(step, not_corrected=-again)
            find_bibs(step)
            total = linking.count_bibs(editor.job_id)
            step.checkpoint[_STAGE] = {"turn": turn, "after": 0 if total else None, "bibs": total, "seen": 0}
    has_profile = editor.edit.nature == Edit.Nature.CHANGE
    protections = partial(protections_of, editor.edit)
    read_page = partial(linking.read_page, editor.job_id, protections=protections, has_profile=has_profile)
    with process_pool() as pool:
        ahead: tuple[linking.Page, Iterable[linking.Correction]] | None = None
        while (stage := run.checkpoint[_STAGE])["after"] is not None:
            run.progress(stage["seen"], stage["bibs"], "Correcting bibs")
            with editor.step() as step:
                page = read_page(stage["after"])
                # A person may have written these bibs, or decided on their headings, since they were read ahead.
                pending = ahead[1] if ahead and ahead[0] == page else _start(page, pool)
                if page.last_id:
                    following = read_page(page.last_id)
                    ahead = following, _start(following, pool)
                linking.note_results(page, found := list(pending))
                editor.count(step, corrected=0, not_corrected=0)
                editor.apply(step, [*map(_entry, found)])
                step.checkpoint[_STAGE] |= {"after": page.last_id, "seen": stage["seen"] + page.seen}


def _start(page: linking.Page, pool: Executor) -> Iterable[linking.Correction]:
    """Other processes correct a long page while this one writes the page before."""
    parts = [page._replace(bibs=bibs) for bibs in batched(page.bibs, CHUNK_SIZE)]
    return chain.from_iterable(mapped(pool, linking.correct_page, parts))


def _entry(correction: linking.Correction) -> log.Entry:
    bib_id, label, _, prepared, reason, _ = correction
    if prepared:
        return log.Entry(BIB, Outcome.CORRECTED, label, reason, store.Change(prepared, bib_id))
    return log.Entry(BIB, Outcome.NOT_CORRECTED, label, reason, subject=log.Stored(bib_id))
