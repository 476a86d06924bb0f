from collections.abc import Iterator
from functools import partial
from typing import Any

from django.template.defaultfilters import truncatechars

from catalog.edits import log
from catalog.edits.editor import Editor
from catalog.edits.history import BATCH_EDIT
from catalog.edits.kinds import EditingJob, EditParams
from catalog.edits.local import OPERATIONS, stamped
from catalog.edits.models import Outcome
from catalog.edits.one_by_one import Editing
from catalog.edits.rules import compiled, numbered, rules_from
from catalog.keys import AUTHORITY
from catalog.marc.record import Record, plain_text
from catalog.search import choosing
from catalog.store.reading import Ids
from jobs.kinds import register

RULES = "rules"
SMALL_EDIT = 2_000


class BatchParams(EditParams, choosing.Choice):
    # `RULES`, or a key of `OPERATIONS`.
    operation: str
    rules: list[dict[str, str]]
    # The saved rules that those are a copy of, if any.
    rules_name: str


@register
class BatchEdit(EditingJob[BatchParams]):
    name, label = BATCH_EDIT, "Batch edit"
    is_audited = True
    detail_template = "batch/job.html"

    def describe(self, params: BatchParams) -> str:
        if params["operation"] != RULES:
            what = OPERATIONS[params["operation"]].label
        elif params["rules_name"] or len(params["rules"]) > 1:
            what = params["rules_name"] or f"{len(params['rules'])} rules"
        else:
            what = truncatechars(str(rules_from(params["rules"])[0]), 120)
        return f"{'Dry run: ' if params.get('dry_run') else ''}{choosing.describe(params)}. {what}"

    def parameters(self, params: BatchParams) -> dict[str, Any]:
        return choosing.parameters(params) | numbered(params["rules"])

    def is_large(self, params: BatchParams) -> bool:
        # One authority may have any number of bibs to correct.
        return params["record_type"] == AUTHORITY or choosing.is_large(params, SMALL_EDIT)

    def chosen(self, editor: Editor, params: BatchParams, after: int) -> Iterator[Ids]:
        return choosing.batches(editor.run, after, partial(_log_refusals, editor))

    def editing(self, params: BatchParams) -> Editing:
        is_rules = params["operation"] == RULES
        apply = compiled(rules_from(params["rules"])) if is_rules else OPERATIONS[params["operation"]].apply

        def edit(record: Record) -> Record:
            return record if (edited := apply(record)) is record else stamped(edited)

        return edit


def _log_refusals(editor: Editor, listed: choosing.Listed) -> None:
    """An ID that names no record has failed. One that repeats another is passed over."""
    if listed.position < editor.run.checkpoint.get("listed", 0):
        return
    entries = [
        log.Entry("", Outcome.FAILED, plain_text(listed.lines.ids[index])[:200], refusal.reason)
        for index, refusal in listed.refused.items()
        if refusal is not choosing.DUPLICATE
    ]
    with editor.step() as step:
        editor.apply(step, entries)
        step.checkpoint["listed"] = listed.position + 1
