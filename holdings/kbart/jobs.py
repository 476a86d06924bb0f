from tempfile import TemporaryFile
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone

from accounts import audit
from accounts.models import User
from accounts.roles import Role
from common.encodings import EncodingForm, short_name
from holdings.kbart import order
from holdings.kbart.loading import TITLE_OUTCOMES, Loading
from holdings.kbart.params import LoadParams
from holdings.kbart.problems import Outcome, ProblemLog
from holdings.models import Package, PackageLoad
from jobs import holds
from jobs.kinds import JobKind, Params, register
from jobs.models import COMPLETED, UNFINISHED, Job, Status
from jobs.run import Run

LARGE_BYTES = 1_000_000


@register
class LoadKbart(JobKind[LoadParams]):
    name = "load_kbart"
    label = "KBART load"
    role = Role.CATALOGUER
    outcomes = ("loaded", "duplicate", "failed")
    outcome_labels = {
        "total": "Rows",
        "loaded": "Rows loaded",
        "duplicate": "Duplicate rows",
        "failed": "Failed rows",
        "deleted": "Rows marked as deleted",
    }
    error_outcomes = ("failed",)
    detail_template = "kbart/job.html"

    @classmethod
    @transaction.atomic
    def start(cls, params: LoadParams, user: User | None, *, approved: bool = False) -> Job:
        job = holds.submit(cls, order.pinned(params), user, approved=approved)
        audit.record(user, "Started KBART load", job.description)
        return job

    def describe(self, params: LoadParams) -> str:
        start = "Dry run of " if params.get("dry_run") else ""
        return f"{start}{params['file_name']} into {params['package']} ({params['provider']})"

    def parameters(self, params: LoadParams) -> dict[str, Any]:
        return {
            "File": params["file_name"],
            "Provider": params["provider"],
            "Package": params["package"],
            "Order of dates": params["date_order"] or "as the file shows",
            "Encoding": short_name(params["encoding"]) if params.get("encoding") else "as the file shows",
        }

    def is_large(self, params: LoadParams) -> bool:
        return bool(params["file_size"] > LARGE_BYTES)

    def exclusive_key(self, params: LoadParams) -> str:
        return order.exclusive_key(params)

    def params_again(self, job: Job) -> Params:
        return dict(order.pinned(order.params_of(job)))

    def caution_before_again(self, job: Job) -> str:
        return "" if job.params.get("dry_run") else self.caution_of_newer_lists(job)

    def caution_of_newer_lists(self, job: Job) -> str:
        params = order.pinned(order.params_of(job))
        of_package = Q(exclusive_key=order.exclusive_key(params)) | Q(result__package=params.get("package_id") or 0)
        loads = Job.objects.filter(of_package, kind=self.name, status__in=(*COMPLETED, *UNFINISHED))
        newer = loads.filter(params__upload__gt=params["upload"]).exclude(params__contains={"dry_run": True})
        if not (latest := newer.order_by("pk").last()):
            return ""
        return (
            f"{params['package']} has a newer title list: {latest.params['file_name']}, in job {latest.pk} of "
            f"{timezone.localdate(latest.created_at)}. Loading {params['file_name']} would replace it."
        )

    def run(self, run: Run[LoadParams]) -> None:
        if run.checkpoint.get("published"):
            return
        # One transaction, reports included: whatever stops the job leaves the package as it was.
        with run.step() as step, TemporaryFile(dir=run.folder) as scratch:
            held = Loading(run, ProblemLog(scratch)).carry_out(step)
        if held:
            raise held

    def expire(self, job: Job) -> None:
        if not PackageLoad.objects.filter(job_id=job.pk).exists():
            job.result |= {"first_problems": {}, "first_withdrawn": []}

    def summary(self, job: Job) -> dict[str, int]:
        counts = job.result if _has_findings(job) else {}
        return {label.lower(): counts.get(kind, 0) for kind, label in TITLE_OUTCOMES.items()}

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        context: dict[str, Any] = {"encoding_form": EncodingForm(initial=job.params)}
        if not _has_findings(job):
            return context
        return context | {
            "package": Package.objects.filter(pk=job.result["package"]).first(),
            "package_load": PackageLoad.objects.filter(job_id=job.pk).first(),
            "title_counts": [(kind, label, job.result[kind]) for kind, label in TITLE_OUTCOMES.items()],
            "problem_groups": [
                (outcome, count, job.result["first_problems"].get(outcome))
                for outcome in Outcome
                if (count := job.result["problems"].get(outcome))
            ],
        }


def _has_findings(job: Job) -> bool:
    """False for a discarded load, whose stored result describes changes that were never made."""
    return job.is_completed or job.status == Status.WAITING
