from typing import Any

from django.db import transaction
from django.http import HttpRequest

from accounts import audit
from accounts.models import Role, User
from common.encodings import EncodingForm, short_name
from holdings.localdata.loading import Loading
from holdings.localdata.params import LocalDataParams
from holdings.localdata.reading import Export
from holdings.models import Package
from jobs.kinds import JobKind, register
from jobs.models import Job
from jobs.run import Run
from jobs.submit import submit


@register
class LoadLocalData(JobKind[LocalDataParams]):
    """Always a large job, since it may have to wait for titles that a load has locked."""

    name = "load_local_data"
    label = "Local data load"
    role = Role.LIBRARIAN
    outcomes = ("updated", "unchanged", "not_found", "failed")
    outcome_labels = {"total": "Rows"}
    error_outcomes = ("not_found", "failed")
    detail_template = "localdata/job.html"

    @classmethod
    def start(cls, params: LocalDataParams, user: User | None) -> Job:
        job = submit(cls, params, user)
        audit.record(user, "Started local data load", job.description)
        return job

    def describe(self, params: LocalDataParams) -> str:
        into = f" into {package}" if (package := _package(params)) else ""
        return f"{'Dry run of ' * params['dry_run']}{params['file_name']}{into}"

    def parameters(self, params: LocalDataParams) -> dict[str, Any]:
        return {
            "File": params["file_name"],
            "Package": _package(params) or "as the file shows",
            "Empty cells clear values": params["clear_empty"],
            "Encoding": short_name(params["encoding"]) if params["encoding"] else "as the file shows",
        }

    def exclusive_key(self, params: LocalDataParams) -> str:
        return "local data"

    def caution_before_again(self, job: Job) -> str:
        is_applied = job.is_completed and not job.params["dry_run"]
        return "The file's values would replace any that have been edited since it was loaded." * is_applied

    def run(self, run: Run[LocalDataParams]) -> None:
        if run.checkpoint.get("loaded"):
            return
        params, user = run.params, run.job.created_by
        export = Export(run.open_upload(params["upload"]), params["encoding"])
        paths = [run.folder / f"job_{run.job.pk}_{name}.csv" for name in ("changes", "problems")]
        # One transaction, so that whatever stops the job leaves everything as it was. A dry run rolls its part back.
        with run.step() as step:
            with paths[0].open("wb") as changes, paths[1].open("wb") as problems, transaction.atomic():
                loading = Loading(params, user.username if user else "", changes, problems)
                for batch in export.batches():
                    loading.load(batch)
                    run.progress(int(export.fraction_read * 100), 100, f"{loading.counts.total():,} rows read")
                transaction.set_rollback(params["dry_run"])
            for path, report in zip(paths, (loading.changes, loading.problems), strict=True):
                if report.rows:
                    run.store(path, path.name, report.rows)
            step.count(**loading.counts)
            step.result.update(
                export.accented_names.result(export.encoding),
                columns=list(export.taken),
                spared=loading.spared,
                changes=loading.changes.rows,
                first_changes=loading.changes.first,
                problems=loading.problems.rows,
                first_problems=loading.problems.first,
            )
            step.irreversible = step.checkpoint["loaded"] = True

    def expire(self, job: Job) -> None:
        if job.params["dry_run"] or not job.result.get("changes"):
            job.result |= {"first_changes": [], "first_problems": []}

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {"encoding_form": EncodingForm(initial=job.params), "caution": self.caution_before_again(job)}


def _package(params: LocalDataParams) -> Package | None:
    return Package.objects.get(pk=params["package"]) if params["package"] else None
