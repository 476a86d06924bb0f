from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone

from accounts.models import User
from catalog.linking.corrections import propagation
from catalog.linking.models import USAGE_INDEX
from catalog.marc.reading import ENCODINGS
from catalog.store import WORD_INDEX
from common import gin
from common.bulk import execute
from common.errors import InputError
from imports import downloads, loading, reports, undo
from imports.models import Draft, DraftKey, LogEntry, Outcome
from jobs.kinds import JobKind, Params, register
from jobs.models import Job
from jobs.run import Run
from jobs.submit import submit

# An archive of this size may unpack to ten times as much, which still takes only seconds.
SMALL_FILE_BYTES = 2**20
SMALL_UNDO = 2_000
LONG_LOG = 100_000


class LoggedJob(JobKind):
    """A job that writes records, and whose page shows a row for each."""

    detail_template = "imports/job.html"

    def finish(self, run: Run) -> None:
        if reports.count_of(run.job) >= LONG_LOG:
            # Until the planner knows that this log is long, it may read all of it to filter a page.
            execute("ANALYZE (SKIP_LOCKED) imports_logentry (job_id, position, outcome, unmatched)")
        gin.merge(WORD_INDEX, USAGE_INDEX)
        if run.params["save_downloads"]:
            downloads.save(run)

    def clean_up(self, job: Job) -> None:
        propagation.finish(job.pk)

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {**reports.log_page(job, request.GET), "profile": reports.profile_of(job)}


@register
class ImportMarc(LoggedJob):
    name = "import_marc"
    label = "MARC import"
    outcomes = ("created", "updated", "unchanged", "deleted", "skipped", "ambiguous", "failed")
    error_outcomes = ("ambiguous", "failed")

    def describe(self, params: Params) -> str:
        start = "Dry run of " if params["dry_run"] else ""
        return f"{start}{params['file']} with {params['profile']['name']}"

    def is_large(self, params: Params) -> bool:
        return bool(params["size"] > SMALL_FILE_BYTES)

    def parameters(self, params: Params) -> dict[str, Any]:
        return {
            "File": params["file"],
            "Job profile": params["profile"]["name"],
            "Match profile": params["profile"]["match"]["name"],
            "Action profile": params["profile"]["action"]["name"],
            "Encoding": ENCODINGS[params["encoding"]],
            "Repair double encoding": params["repair_double_encoding"],
        }

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        later = Job.objects.filter(pk__gt=job.pk).order_by("pk")
        context = super().detail_context(job, request)
        if job.params["dry_run"]:
            imports = later.filter(kind=self.name, params__upload=job.params["upload"], params__dry_run=False)
            return context | {"real_run": imports.first()}
        return context | {"latest_undo": later.filter(kind=UndoImport.name, params__job=job.pk).last()}

    def record_ids(self, job: Job) -> QuerySet[LogEntry, Any]:
        """The stored records that the file's records stand for, changed or not."""
        loaded = (Outcome.CREATED, Outcome.UPDATED, Outcome.UNCHANGED, Outcome.DELETED)
        entries = LogEntry.objects.filter(job=job, outcome__in=loaded)
        return (entries.none() if job.params["dry_run"] else entries).values("record_id")

    def run(self, run: Run) -> None:
        loading.load(run)
        self.finish(run)

    def clean_up(self, job: Job) -> None:
        super().clean_up(job)
        if job.params["dry_run"]:
            DraftKey.objects.filter(job=job).delete()
            expired = timezone.now() - timedelta(days=settings.KEEP_FILES_DAYS)
            old = Job.objects.filter(kind=self.name, params__dry_run=True, ended_at__lt=expired)
            Draft.objects.filter(job_id__in=list(old.values_list("pk", flat=True))).delete()


@register
class UndoImport(LoggedJob):
    name = "undo_import"
    label = "Undo of a MARC import"
    outcomes = ("restored", "skipped")

    def describe(self, params: Params) -> str:
        return f"Undo of job {params['job']}, {params['file']}"

    def is_large(self, params: Params) -> bool:
        return bool(params["writes"] > SMALL_UNDO)

    def exclusive_key(self, params: Params) -> str:
        return f"undo {params['job']}"

    def parameters(self, params: Params) -> dict[str, Any]:
        return {"Import": f"Job {params['job']}", "File": params["file"]}

    def run(self, run: Run) -> None:
        undo.undo(run)
        self.finish(run)


def start_undo(job: Job, user: User | None, *, save_downloads: bool = False) -> Job:
    if job.kind != ImportMarc.name:
        raise InputError(f"{job} is not a MARC import.")
    if job.params["dry_run"]:
        raise InputError(f"{job} was a dry run, so it changed nothing.")
    if not job.is_finished:
        raise InputError(f"{job} is still running. Cancel it, or wait for it to end.")
    writes = sum(job.counts.get(outcome, 0) for outcome in (Outcome.CREATED, Outcome.UPDATED, Outcome.DELETED))
    writes += job.result.get(Outcome.CORRECTED, 0)
    params = {"job": job.pk, "file": job.params["file"], "writes": writes, "save_downloads": save_downloads}
    return submit(UndoImport, params, user)


def run_for_real(job: Job, user: User | None) -> Job:
    """Import the dry run's file with its copy of the profiles, against the catalogue as it is now."""
    if job.kind != ImportMarc.name or not job.params["dry_run"]:
        raise InputError(f"{job} is not a dry run of a MARC import.")
    return submit(ImportMarc, {**job.params, "dry_run": False}, user)
