from dataclasses import asdict
from typing import Any

from django.utils import timezone

from accounts.models import Role, User
from holdings.change_report import write_changes
from holdings.history.selection import History
from jobs.kinds import JobKind, Params, register
from jobs.models import Job
from jobs.run import Run
from jobs.submit import submit

LARGE_REPORT_ROWS = 50_000


@register
class ExportTitleChanges(JobKind):
    name = "export_sync_changes"  # as stored jobs and schedules know it
    label = "Title changes"
    role = Role.LIBRARIAN
    is_export = True
    outcomes = ("exported",)

    @classmethod
    def start(cls, history: History, user: User | None) -> Job:
        return submit(cls, asdict(history), user)

    def describe(self, params: Params) -> str:
        return History(**params).describe()

    def is_large(self, params: Params) -> bool:
        return History(**params).count_at_most() > LARGE_REPORT_ROWS

    def parameters(self, params: Params) -> dict[str, Any]:
        return super().parameters({"search" if name == "q" else name: value for name, value in params.items() if value})

    def run(self, run: Run) -> None:
        if run.job.counts:
            return
        history = History(**run.params)
        count = history.count()
        run.progress(total=count)
        ending = "syncchanges" if history.by == "syncs" else "titlechanges"
        with run.file(f"{timezone.localtime(run.job.created_at):%Y_%m_%d_%H_%M_%S}_{ending}.csv") as file:
            file.rows = write_changes(file.out, history.changes(), run.progress)
        with run.step() as step:
            step.count(exported=count)
