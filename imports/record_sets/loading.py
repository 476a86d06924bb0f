"""A load into a record set, or from a source. One that would withdraw much changes nothing until it is approved."""

from contextlib import nullcontext
from typing import Any

from catalog.edits.editor import Editor
from catalog.edits.models import Outcome
from catalog.models import Record
from imports import loading
from imports.loading import ImportParams
from imports.models import RecordSet
from imports.suppliers.withdrawing import withdraw_the_rest
from jobs import holds
from jobs.models import Job
from jobs.run import NeedsDecision

NOT_IN_THE_FILE = "The complete file no longer has it."
TITLES_NAMED = 20


def exclusive_key(name: str) -> str:
    """The jobs of one set wait behind one that is held."""
    return f"record set {name.lower()}"


def load(editor: Editor, params: ImportParams) -> None:
    run = editor.run
    if run.checkpoint.get("is_loaded"):
        return
    if name := params.get("record_set"):
        record_set, _ = RecordSet.objects.named(name).get_or_create(defaults={"name": name})
        set_id, before = record_set.pk, record_set.size
    else:
        set_id, before = None, params["supplied"]
    may_wait = (before if set_id else Record.objects.exists()) and run.job.decision != holds.APPROVED
    doubt: dict[str, Any] = {}
    try:
        # Only matching can tell how much goes, so the load is made in a transaction that a hold rolls back.
        with run.all_or_nothing() if may_wait else nullcontext():
            loading.load(editor, params, set_id)
            if set_id and params.get("complete"):
                withdraw_the_rest(editor, set_id, NOT_IN_THE_FILE)
            if may_wait and (question := _question(editor, params, before)):
                if not params.get("dry_run"):
                    gone = editor.entries.filter(outcome=Outcome.DELETED)
                    titles = [*gone.order_by("position").values_list("label", flat=True)[:TITLES_NAMED]]
                    doubt = {"withdrawn": _withdrawn(run.job), "titles": titles}
                    raise question
                doubt = {"would_wait": str(question)}
            with run.step() as step:
                step.checkpoint["is_loaded"], step.result = True, doubt
    except NeedsDecision:
        with run.step() as step:
            step.result["held"] = doubt
        raise


def _withdrawn(job: Job) -> int:
    return int(job.result.get("withdrawn", job.counts.get(Outcome.DELETED, 0)))


def _question(editor: Editor, params: ImportParams, before: int) -> NeedsDecision | None:
    job = editor.run.job
    withdrawn, failed = _withdrawn(job), job.counts.get(Outcome.FAILED, 0)
    before = before if params.get("record_set") else max(before, job.total)
    if holds.is_much(withdrawn, before):
        return holds.Held("load", withdrawn, before, "records")
    if failed and params.get("complete") and withdrawn:
        return NeedsDecision(
            f"This load would withdraw {withdrawn:,} of {before:,} records, but {failed:,} in the file could not be "
            "read, and may be among those. Nothing changes until it is approved."
        )
    return None
