"""The base of every kind of job that changes records."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NotRequired, TypedDict, TypeVar

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from accounts import audit
from accounts.roles import Role
from catalog import linking, store
from catalog.edits import compacting, corrections, downloads, dry_run, reading
from catalog.edits.editor import Editor
from catalog.edits.models import Edit, LogEntry, Outcome
from catalog.edits.one_by_one import Editing, edit_each
from catalog.edits.patterns import FieldPattern
from catalog.marc import record as marc
from catalog.models import Record
from catalog.search.results import batches_of
from catalog.store.reading import Ids
from common import gin
from common.bulk import execute
from jobs.kinds import JobKind
from jobs.models import Job
from jobs.run import Run

LONG_LOG = 100_000


class EditParams(TypedDict):
    dry_run: NotRequired[bool]
    # Whether the job gets as files what its page offers on request. A command's --output asks for it.
    save_downloads: NotRequired[bool]


P = TypeVar("P", bound=EditParams)


class EditingJob(JobKind[P]):
    """A kind gives `records` and `edit`, or else its own `change`."""

    role = Role.CATALOGUER
    write_queue = store.WRITE_QUEUE
    detail_template = "edits/job.html"
    outcomes: ClassVar[tuple[str, ...]] = (Outcome.UPDATED, Outcome.UNCHANGED, Outcome.DELETED, Outcome.FAILED)
    error_outcomes: ClassVar[tuple[str, ...]] = (Outcome.FAILED,)
    nature: ClassVar[str] = Edit.Nature.CHANGE
    # What its pages call it, and the kind of job that undoes it.
    noun: ClassVar[str] = "edit"
    undo_kind: ClassVar[str] = "undo_edit"
    # The outcomes that count something other than records.
    unlogged_outcomes: ClassVar[tuple[str, ...]] = ()

    # Whether the audit trail notes it. Every job is in the list of jobs, with who started it.
    is_audited: ClassVar[bool] = False

    def records(self, params: P) -> QuerySet[Record]:
        raise NotImplementedError

    def edit(self, record: marc.Record, params: P) -> marc.Record:
        """What one record, given without its 999 ff, should become."""
        raise NotImplementedError

    def protections(self, params: P) -> Sequence[FieldPattern]:
        return ()

    def chosen(self, editor: Editor, params: P, after: int) -> Iterator[Ids]:
        """In place of `records`: the ids above `after`, ascending."""
        return batches_of(self.records(params), after)

    def editing(self, params: P) -> Editing:
        """Override this instead of `edit` to do set-up once. The function returned must not use the database."""
        return partial(self.edit, params=params)

    def change(self, editor: Editor, params: P) -> None:
        """Say through the editor what should change. Like `run`, it resumes from the checkpoint."""
        if (after := editor.run.checkpoint.get("after", 0)) is not None:
            editor.run.progress(stage="Finding the records")
            ids = np.concatenate([np.zeros(0, np.int64), *self.chosen(editor, params, after)])
            edit_each(editor, ids, self.editing(params))
            with editor.step() as step:
                step.checkpoint["after"] = None
        corrections.follow_changed_authorities(editor)

    def run(self, run: Run[P]) -> None:
        if run.params.get("dry_run"):
            dry_run.perform(run, partial(self._change, run))
        else:
            self._change(run)
        if reading.count_of(run.job) >= LONG_LOG:
            # Until the planner knows that this log is long, it may read all of it to filter a page.
            execute("ANALYZE (SKIP_LOCKED) imports_logentry (job_id, position, outcome, unmatched)")
        if run.params.get("save_downloads"):
            self.save_downloads(run)

    def _change(self, run: Run[P]) -> None:
        protections = [each.model_dump() for each in self.protections(run.params)]
        job, defaults = run.job, {"nature": self.nature, "protections": protections}
        with transaction.atomic():
            edit, is_first_attempt = Edit.objects.get_or_create(job=job, defaults=defaults)
            if is_first_attempt and self.is_audited:
                audit.record(job.created_by, f"Ran {self.label}", f"{job}: {job.description}")
        with gin.Merger(store.WORD_INDEX, linking.USAGE_INDEX) as merger:
            self.change(Editor(run, edit, merger), run.params)

    def save_downloads(self, run: Run[P]) -> None:
        run.progress(stage="Writing the log")
        downloads.save(run, f"job-{run.job.pk}-log.csv", downloads.log_csv(run.job), reading.count_of(run.job))

    def clean_up(self, job: Job) -> None:
        linking.finish(job.pk)
        Edit.objects.filter(job=job).update(stopped=not job.is_completed)

    def expire(self, job: Job) -> None:
        if job.params.get("dry_run"):
            dry_run.forget(job)
        elif self.nature == Edit.Nature.CHANGE:
            compacting.compact(job.pk, compacting.EXPIRING)

    def can_resume(self, job: Job) -> bool:
        """A stopped job resumes unless it was undone, since starting again would apply its first part twice."""
        has_changed = self.nature == Edit.Nature.CHANGE and job.total > 0 and not job.params.get("dry_run")
        repeats = Job.objects.filter(kind=self.name, pk__gt=job.pk, params=job.params)
        return has_changed and not (self._undo_has_begun(job) or repeats.exists())

    def caution_before_again(self, job: Job) -> str:
        undo = self.undos_of(job).last()
        if undo and not undo.is_completed and self._undo_has_begun(job):
            return f"The undo of this {self.noun} is unfinished. Running it again starts from the beginning."
        if job.expired_at and not job.is_completed and self.can_resume(job):
            return (
                f"This {self.noun} stopped part-way, too long ago to be resumed. "
                "Running it again starts from the beginning, and so applies its first part a second time."
            )
        return ""

    def _undo_has_begun(self, job: Job) -> bool:
        return any(not each.is_finished or each.is_completed or each.total for each in self.undos_of(job))

    def undos_of(self, job: Job) -> QuerySet[Job]:
        undos = Job.objects.filter(kind=self.undo_kind, pk__gt=job.pk, params__job=job.pk)
        return undos.exclude(params__contains={"dry_run": True}).order_by("pk")

    def real_runs_of(self, dry_run: Job) -> QuerySet[Job]:
        return Job.objects.filter(params=for_real(dry_run.params))

    def can_undo(self, job: Job) -> bool:
        """Whether it has left anything to undo."""
        done = (Outcome.CREATED, Outcome.UPDATED, Outcome.UNCHANGED, Outcome.DELETED, Outcome.CORRECTED, "decided")
        counts = job.counts | job.result
        has_decided = self.nature != Edit.Nature.CHANGE and job.is_completed
        return not job.params.get("dry_run") and (has_decided or any(map(counts.get, done)))

    def undo_params(self, job: Job) -> dict[str, Any]:
        return {"job": job.pk, "writes": reading.count_of(job)}

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        context = {**reading.log_page(job, request.GET, self.unlogged_outcomes), "noun": self.noun, "is_edit": True}
        if context["rows"]:
            self.annotate(job, context["rows"])
        if job.params.get("dry_run"):
            return context | {"real_run": self.real_runs_of(job).filter(kind=self.name, pk__gt=job.pk).first()}
        if self.nature == Edit.Nature.UNDO:
            return context
        # A decision's job may have been undone together with the import that it followed from.
        undone_by = Job.objects.filter(pk__in=Edit.objects.filter(job=job).values("undone_by"))
        undos = list(self.undos_of(job) | undone_by)
        return context | {
            "can_undo": self.can_undo(job) and not context["kept"].pruned_by,
            "cancel_page": not job.question and reverse("edits:cancel", args=[job.pk]),
            "latest_undo": undos[-1] if undos else None,
            "restored": sum(each.counts.get(Outcome.RESTORED, 0) for each in undos),
            "spared": spared_by(undos[-1]) if undos else 0,
        }

    def annotate(self, job: Job, rows: Sequence[reading.Row]) -> None:
        """Add to the rows of a page of the log what only the kind knows."""
        if patterns := self.protections(job.params):
            for row in rows:
                if row.before and row.entry.outcome == Outcome.UPDATED:
                    row.protected_tags = sorted(
                        {f[0] for f in row.before.fields if any(p.matches(*f) for p in patterns)}
                    )

    def entry_context(self, job: Job, entry: LogEntry) -> dict[str, Any]:
        """More for the page of one entry."""
        return {}


def for_real(params: Mapping[str, Any]) -> dict[str, Any]:
    return {**params, "dry_run": False}


def spared_by(undo: Job) -> int:
    """The records that an undo spared, not counting those that needed no restoring."""
    return int(undo.counts.get(Outcome.SKIPPED, 0) - undo.result.get("already", 0))
