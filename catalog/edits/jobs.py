"""The jobs that carry out librarians' decisions on headings, and the undo of any job that changes records."""

from typing import Any, ClassVar, NotRequired, TypeVar

from django.db import transaction
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from accounts.models import User
from accounts.roles import Role
from catalog import linking
from catalog.edits import reading
from catalog.edits.corrections import correct_bibs
from catalog.edits.editor import Editor
from catalog.edits.kinds import EditingJob, EditParams, for_real, spared_by
from catalog.edits.models import Edit, Outcome
from catalog.edits.pool import process_pool
from catalog.edits.undoing import Undo
from catalog.models import Record
from common.errors import InputError
from jobs import kinds, lifecycle
from jobs.kinds import register
from jobs.models import Job
from jobs.submit import cancel, submit

SMALL_UNDO = 2_000
P = TypeVar("P", bound=EditParams)


class DecisionJob(EditingJob[P]):
    role = Role.LIBRARIAN
    outcomes: ClassVar[tuple[str, ...]] = ("corrected", "not_corrected")
    error_outcomes: ClassVar[tuple[str, ...]] = ("not_corrected",)
    nature: ClassVar[str] = Edit.Nature.DECISION
    noun, undo_kind = "decision", "undo_corrections"
    detail_template = "edits/decision_job.html"


class CorrectionParams(EditParams):
    # Heading ids, as text. Empty if the corrections were queued when the job was submitted.
    headings: list[str]
    is_small: NotRequired[bool]


@register
class CorrectHeadings(DecisionJob[CorrectionParams]):
    name = "correct_headings"
    label = "Heading correction"

    def is_large(self, params: CorrectionParams) -> bool:
        return not params.get("is_small")

    def describe(self, params: CorrectionParams) -> str:
        count = len(params["headings"])
        if not count:
            return "Correct the bibs of a changed authority"
        return f"Correct {count:,} {'heading in its' if count == 1 else 'headings in their'} bibs"

    def parameters(self, params: CorrectionParams) -> dict[str, Any]:
        return {"Headings": "; ".join(linking.heading_texts(params["headings"][:50]))}

    def change(self, editor: Editor, params: CorrectionParams) -> None:
        def find_bibs(_: object) -> None:
            linking.make_due(map(int, params["headings"]), editor.job_id)
            linking.gather(editor.job_id)

        correct_bibs(editor, find_bibs)


class DivisionParams(EditParams):
    heading: str
    authority: int
    bibs: list[int]


@register
class DivideHeading(DecisionJob[DivisionParams]):
    """Gives some of a heading's bibs to one authority, as after a split."""

    name = "divide_heading"
    label = "Heading division"
    nature = Edit.Nature.DIVISION

    def is_large(self, params: DivisionParams) -> bool:
        return False

    def describe(self, params: DivisionParams) -> str:
        count, authority = len(params["bibs"]), Record.objects.get(id=params["authority"])
        return f"Give {count:,} bib{pluralize(count)} the heading “{authority.label}”"

    def parameters(self, params: DivisionParams) -> dict[str, Any]:
        return {"Old heading": linking.heading_texts([params["heading"]])}

    def change(self, editor: Editor, params: DivisionParams) -> None:
        def find_bibs(_: object) -> None:
            linking.divide(int(params["heading"]), params["authority"], editor.job_id)
            linking.choose_bibs(editor.job_id, params["bibs"])

        correct_bibs(editor, find_bibs)


class ReviewParams(EditParams, linking.Filtered):
    pass


@register
class ReviewHeadings(DecisionJob[ReviewParams]):
    name = "review_headings"
    label = "Heading review"
    outcomes = unlogged_outcomes = ("decided", "skipped")
    error_outcomes = ()

    def describe(self, params: ReviewParams) -> str:
        beginning = f", beginning with “{params['q']}”" if params["q"] else ""
        return f"{params['decision'].title()} all headings under “{linking.SHOW[params['show']]}”{beginning}"

    def parameters(self, params: ReviewParams) -> dict[str, Any]:
        return {"Correct the bibs": params["correct"] and params["decision"] == "accept"}

    def change(self, editor: Editor, params: ReviewParams) -> None:
        run = editor.run
        while run.checkpoint.get("heading", "") is not None:
            run.progress(run.job.total, stage="Deciding")
            with editor.step() as step:
                done, after = linking.decide_page(params, step.checkpoint.get("heading"), editor.job_id)
                step.count(decided=done.decided, skipped=done.skipped)
                step.checkpoint["heading"] = after
        correct_bibs(editor, lambda _: linking.gather(editor.job_id))


class UndoParams(EditParams):
    job: int
    # The length of its log.
    writes: NotRequired[int]
    file: NotRequired[str]
    # Spare the authorities that librarians' decisions rest on, and do not take those decisions back.
    keep_decisions: NotRequired[bool]


@register
class UndoEdit(EditingJob[UndoParams]):
    """The other undos differ only in their names and in who may start them."""

    name = "undo_edit"
    label = "Undo of an edit"
    outcomes = (Outcome.RESTORED, Outcome.SKIPPED)
    error_outcomes = ()
    nature = Edit.Nature.UNDO
    noun = "undo"
    is_audited = True
    detail_template = "edits/undo_job.html"

    def describe(self, params: UndoParams) -> str:
        what = params.get("file") or Job.objects.get(pk=params["job"]).description
        return f"{'Preview of the undo' if params.get('dry_run') else 'Undo'} of job {params['job']}, {what}"

    def is_large(self, params: UndoParams) -> bool:
        return params.get("writes", 0) > SMALL_UNDO

    def parameters(self, params: UndoParams) -> dict[str, Any]:
        return {
            "Undoes": f"Job {params['job']}",
            "File": params.get("file"),
            "Keeps decisions": params.get("keep_decisions"),
        }

    def change(self, editor: Editor, params: UndoParams) -> None:
        job = Job.objects.get(pk=params["job"])
        if not job.is_finished:
            raise InputError(f"{job} has been resumed. Undo it when it has ended.")
        _refuse_if_pruned(job)
        with process_pool() as pool:
            undo = Undo(
                editor, job.pk, editing_kind(job).noun, pool, keep_decisions=params.get("keep_decisions", False)
            )
            undo.run(params.get("writes", 0))

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        undone = Job.objects.get(pk=job.params["job"])
        return super().detail_context(job, request) | {
            "undone": undone,
            "undone_noun": editing_kind(undone).noun,
            "spared": spared_by(job),
        }


@register
class UndoCorrections(UndoEdit):
    name = "undo_corrections"
    label = "Undo of heading corrections"
    role = Role.LIBRARIAN


def editing_kind(job: Job) -> EditingJob[Any]:
    if not isinstance(kind := kinds.of(job), EditingJob):
        raise InputError(f"{job} is not a job that changes records.")
    return kind


def _refuse_if_pruned(job: Job) -> None:
    if pruned_by := reading.kept_of(job).pruned_by:
        raise InputError(f"{job} was pruned by job {pruned_by}, so it can no longer be undone.")


def start_undo(
    job: Job, user: User | None, *, dry_run: bool = False, keep_decisions: bool = False, save_downloads: bool = False
) -> Job:
    kind = editing_kind(job)
    if kind.nature == Edit.Nature.UNDO:
        raise InputError(f"{job} is itself an undo. Run the job that it undid again.")
    if job.params.get("dry_run"):
        raise InputError(f"{job} was a dry run, so it changed nothing.")
    if not (job.is_finished or job.is_stopping):
        raise InputError(f"{job} is still running. Cancel it, or wait for it to end.")
    _refuse_if_pruned(job)
    options = {"dry_run": dry_run, "keep_decisions": keep_decisions, "save_downloads": save_downloads}
    return submit(kind.undo_kind, kind.undo_params(job) | options, user)


@transaction.atomic
def cancel_and_undo(job: Job, user: User | None) -> Job:
    """Cancel a job, unless it has just ended, and return an undo that is queued behind it."""
    if (job := lifecycle.lock(job.pk)).can_cancel:
        cancel(job)
        job.refresh_from_db()
    return start_undo(job, user)


@transaction.atomic
def run_for_real(job: Job, user: User | None) -> Job:
    """Do what a dry run did, with its parameters, against the catalogue as it is now. It is idempotent."""
    if not job.params.get("dry_run"):
        raise InputError(f"{job} is not a dry run.")
    lifecycle.lock(job.pk)
    kind, params = editing_kind(job), for_real(job.params)
    if done := Job.objects.filter(kind=kind.name, pk__gt=job.pk, params=params).first():
        raise InputError(f"This has already been run for real, as job {done.pk}. That job has Run again.")
    return submit(kind.name, params, user)
