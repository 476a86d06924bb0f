from dataclasses import asdict
from typing import Any, TypedDict

from accounts.models import Role, User
from common.text import words
from holdings.change_report import write_changes
from holdings.history.selection import History
from holdings.holdingsiq import renaming
from jobs.kinds import JobKind, register
from jobs.models import Job
from jobs.run import Run
from jobs.submit import submit

LARGE_REPORT_ROWS = 50_000


class HistoryParams(TypedDict, total=False):
    """The fields of History."""

    connection: int | None
    job: int | None
    package: int | None
    days: int | None
    kind: str
    by: str
    new_packages: bool
    q: str
    package_name: str
    without_returned: bool


@register
class ExportTitleChanges(JobKind[HistoryParams]):
    name = "export_sync_changes"  # as stored jobs and schedules know it
    label = "Vendor changes"
    role = Role.LIBRARIAN
    is_export = True
    outcomes = ("exported",)

    @classmethod
    def start(cls, history: History, user: User | None) -> Job:
        return submit(cls.name, asdict(history), user)

    def describe(self, params: HistoryParams) -> str:
        return History(**params).describe()

    def is_large(self, params: HistoryParams) -> bool:
        return History(**params).count_at_most() > LARGE_REPORT_ROWS

    def parameters(self, params: HistoryParams) -> dict[str, Any]:
        return {"Search" if name == "q" else words(name): value for name, value in params.items() if value}

    def run(self, run: Run[HistoryParams]) -> None:
        if run.job.counts:
            return
        history = History(**run.params)
        history.check()
        count = history.count()
        run.progress(total=count)
        ending = "syncchanges" if history.by == "syncs" else "titlechanges"
        with run.file(run.job.dated_name(f"{ending}.csv")) as file:
            file.rows = write_changes(file.out, history.changes(), run.progress)
            file.rows += (renamed := renaming.write_rows(file.out, history.renamings()))
        with run.step() as step:
            step.count(exported=count + renamed)
