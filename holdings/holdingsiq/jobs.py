from typing import Any, TypedDict

from django.http import HttpRequest

from accounts.models import Role, User
from common.paging import paginate
from common.spreadsheet import CsvWriter
from holdings.holdingsiq import differences
from holdings.holdingsiq.fetching import run_fetch
from holdings.holdingsiq.models import FETCH_KIND, SYNC_KIND, Connection, FetchParams, Renaming, SyncParams
from holdings.holdingsiq.syncing import run_sync
from holdings.holdingsiq.syncing.state import discard_downloads
from holdings.loading import Load
from holdings.models import Package, PackageLoad
from jobs import holds
from jobs.kinds import JobKind, register
from jobs.models import Job
from jobs.run import JobError, Run
from jobs.submit import submit

LARGE_REPORT_TITLES = 10_000


def _connection(params: SyncParams | FetchParams) -> Connection:
    try:
        return Connection.objects.select_related("source").get(pk=params["connection"])
    except Connection.DoesNotExist:
        raise JobError("The connection has been removed.") from None


@register
class SyncHoldings(JobKind[SyncParams]):
    name = SYNC_KIND
    label = "HoldingsIQ sync"
    outcomes = ("added", "updated", "removed", "unchanged")
    outcome_labels = {"updated": "Changed", "removed": "Withdrawn"}
    detail_template = "holdingsiq/sync_job.html"

    @classmethod
    def start(cls, connection: Connection, user: User | None, *, full: bool = False, approved: bool = False) -> Job:
        return holds.submit(cls, SyncParams(connection=connection.pk, full=full), user, approved=approved)

    def describe(self, params: SyncParams) -> str:
        return f"{'Full reload' if params['full'] else 'Sync'} of {_connection(params)}"

    def exclusive_key(self, params: SyncParams) -> str:
        return f"holdingsiq {params['connection']}"

    def parameters(self, params: SyncParams) -> dict[str, Any]:
        return {"Full reload": params["full"]}

    def run(self, run: Run[SyncParams]) -> None:
        run_sync(run, _connection(run.params))

    def clean_up(self, job: Job) -> None:
        discard_downloads(job.pk)

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        loads = PackageLoad.objects.filter(job_id=job.pk).select_related("package__provider")
        return {
            "connection": Connection.objects.filter(pk=job.params["connection"]).first(),
            "renamings": Renaming.objects.filter(job_id=job.pk),
            "loads": paginate(loads, ["-withdrawn", "-updated", "-added", "-id"], request.GET),
        }


@register
class FetchDetails(JobKind[FetchParams]):
    name = FETCH_KIND
    label = "HoldingsIQ details"
    role = Role.LIBRARIAN
    outcomes = ("fetched", "not_found", "not_listed")
    error_outcomes = ("not_found", "not_listed")
    detail_template = "holdingsiq/fetch_job.html"

    @classmethod
    def start(cls, connection: Connection, packages: list[str], user: User | None) -> Job:
        """`packages` are ids such as 19-3964. A repeated request joins the first."""
        params = FetchParams(connection=connection.pk, packages=sorted(set(packages)))
        return connection.unfinished_jobs.filter(params=params).first() or submit(cls, params, user)

    def describe(self, params: FetchParams) -> str:
        connection = _connection(params)
        folio_id, *others = params["packages"]
        provider, number = folio_id.split("-")
        first = connection.packages.filter(provider__number=provider, number=number).first()
        more = f" and {len(others)} more" if others else ""
        return f"Titles and details of {first or f'package {folio_id}'}{more}, from {connection}"

    def parameters(self, params: FetchParams) -> dict[str, Any]:
        return {"Packages, by EBSCO's ids": params["packages"]}

    def run(self, run: Run[FetchParams]) -> None:
        run_fetch(run, _connection(run.params))

    def clean_up(self, job: Job) -> None:
        Load(job.pk).discard()

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {
            "packages": Package.objects.filter(pk__in=job.result.get("packages", [])),
            "renamings": Renaming.objects.filter(job_id=job.pk),
        }


class DifferencesParams(TypedDict):
    package: int | None


@register
class ExportDifferences(JobKind[DifferencesParams]):
    name = "export_ebsco_differences"
    label = "Differences from EBSCO"
    role = Role.LIBRARIAN
    is_export = True
    outcomes = ("exported",)

    @classmethod
    def start(cls, package: Package | None, user: User | None) -> Job:
        return submit(cls, DifferencesParams(package=package.pk if package else None), user)

    def describe(self, params: DifferencesParams) -> str:
        package = Package.objects.filter(pk=params["package"] or 0).first()
        return f"{self.label} in {package or 'all packages'}"

    def is_large(self, params: DifferencesParams) -> bool:
        return differences.titles(params["package"])[LARGE_REPORT_TITLES:].exists()

    def parameters(self, params: DifferencesParams) -> dict[str, Any]:
        return {}

    def run(self, run: Run[DifferencesParams]) -> None:
        if run.job.counts:
            return
        count = 0
        with run.file(run.job.dated_name("differences.csv")) as file:
            writer = CsvWriter(file.out)
            writer.write_row(differences.REPORT_HEADINGS)
            for count, row in enumerate(differences.report_rows(run.params["package"]), 1):
                writer.write_row(row)
                run.progress(count)
            file.rows = count
        with run.step() as step:
            step.count(exported=count)
