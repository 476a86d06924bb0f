from collections.abc import Iterator
from tempfile import TemporaryFile
from textwrap import shorten
from typing import Any

from django.http import HttpRequest

from holdings.change_report import write_changes
from holdings.kbart import continuity
from holdings.kbart.problems import Outcome, ProblemLog
from holdings.kbart.reading import TitleList
from holdings.loading import Load, PackageName, Scope, SourceRow, package_named
from holdings.models import HoldingChange, Package, PackageLoad
from jobs.kinds import JobKind, Params, register
from jobs.models import Job
from jobs.run import JobError, Run, Step

MAX_FAILED_ROWS = 10_000
LARGE_BYTES = 1_000_000
# A list that withdraws more than this share of its package may have been cut short.
DOUBTFUL_LOSS = 0.1
# Progress is in hundredths of the whole, of which reading takes about this many.
READING_SHARE = 40
TITLE_OUTCOMES = dict(HoldingChange.Kind.choices) | {"unchanged": "Unchanged"}


@register
class LoadKbart(JobKind):
    name = "load_kbart"
    label = "KBART load"
    outcomes = ("loaded", "duplicate", "failed")
    outcome_labels = {"total": "Rows", "loaded": "Rows loaded", "duplicate": "Duplicate rows", "failed": "Failed rows"}
    error_outcomes = ("failed",)
    detail_template = "kbart/job.html"

    def describe(self, params: Params) -> str:
        return f"{params['file_name']} into {params['package']} ({params['provider']})"

    def parameters(self, params: Params) -> dict[str, Any]:
        return {
            "File": params["file_name"],
            "Provider": params["provider"],
            "Package": params["package"],
            "Order of dates": params["date_order"] or "as the file shows",
        }

    def is_large(self, params: Params) -> bool:
        return bool(params["file_size"] > LARGE_BYTES)

    def exclusive_key(self, params: Params) -> str:
        return f"kbart {params['provider']}\t{params['package']}".casefold()

    def run(self, run: Run) -> None:
        if run.checkpoint.get("published"):
            return
        # One transaction, reports included: whatever stops the job leaves the package as it was.
        with run.step() as step, TemporaryFile(dir=run.folder) as scratch:
            _Loading(run, ProblemLog(scratch)).load(step)
            step.irreversible = step.checkpoint["published"] = True

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        if not job.result:
            return {}
        return {
            "package": Package.objects.filter(pk=job.result["package"]).first(),
            "package_load": PackageLoad.objects.filter(job_id=job.pk).first(),
            "title_counts": [(kind, label, job.result[kind]) for kind, label in TITLE_OUTCOMES.items()],
            "problem_groups": [
                (outcome, count, job.result["first_problems"][outcome])
                for outcome in Outcome
                if (count := job.result["problems"].get(outcome))
            ],
        }


class _Loading:
    def __init__(self, run: Run, problems: ProblemLog) -> None:
        self.run = run
        self.problems = problems
        self.name: PackageName = ("", run.params["provider"], "", run.params["package"])
        self.staged = 0
        self.failed: list[str] = []
        self.last_row = ""

    def load(self, step: Step) -> None:
        load = Load(self.run.job.pk)
        self.run.progress(0, 100, "Reading the title list")
        title_list = TitleList(self.run.open_upload(self.run.params["upload"]), self.run.params["date_order"] or None)
        load.stage(self._rows(title_list))
        if not self.staged:
            raise self._refusal("No row could be read")

        self.run.progress(READING_SHARE, stage="Updating the package")
        if before := package_named(self.name):
            continuity.follow_changed_keys(load, before)
            if self.failed:
                continuity.spare_failed_titles(load, before, self.name, self.failed)
        comparison = load.compare(Scope())
        share = (100 - READING_SHARE) / max(comparison.added + comparison.updated, 1)
        [package] = load.publish(comparison, lambda written: self.run.progress(READING_SHARE + int(written * share)))

        if self.problems.counts or comparison.duplicates:
            with self.run.file(f"job_{load.job_id}_problems.csv") as file:
                file.rows = self.problems.write(file.out, load.duplicates() if comparison.duplicates else ())
        if before and comparison.changes:
            with self.run.file(f"job_{load.job_id}_changes.csv") as file:
                file.rows = write_changes(file.out, HoldingChange.objects.filter(job_id=load.job_id))
        load.discard()

        step.count(loaded=self.staged - comparison.duplicates, duplicate=comparison.duplicates, failed=len(self.failed))
        step.result.update(
            {kind: getattr(comparison, kind) for kind in TITLE_OUTCOMES},
            package=package.pk,
            is_new_package=before is None,
            remarks=title_list.remarks,
            warning=self._warning(title_list, before, comparison.withdrawn) if before else "",
            problems=self.problems.counts,
            first_problems=self.problems.first,
        )

    def _rows(self, title_list: TitleList) -> Iterator[SourceRow]:
        for batch in title_list.batches():
            self.problems.add(batch.problems)
            self.staged += len(batch.rows)
            self.failed += batch.failed
            if len(self.failed) > MAX_FAILED_ROWS:
                raise self._refusal(f"More than {MAX_FAILED_ROWS:,} rows could not be read")
            for line, key, cells, extra in batch.rows:
                yield line, self.name, key, cells, extra
            if batch.rows:
                self.last_row = f"line {line:,}, with “{shorten(cells[0], 100)}”"
            self.run.progress(int(batch.fraction_read * READING_SHARE))

    def _warning(self, title_list: TitleList, before: Package, withdrawn: int) -> str:
        """Text that was cut at a row's end, or in its last cell, is a valid list. Only a person can tell."""
        if not withdrawn or not (title_list.ends_mid_line or withdrawn > before.title_count * DOUBTFUL_LOSS):
            return ""
        return (
            f"This list withdrew {withdrawn:,} of the package's {before.title_count:,} titles. It ends at "
            f"{self.last_row}. If the vendor's list goes on, the file was cut short: load the whole of it, "
            "and the titles return with their notes and tags."
        )

    def _refusal(self, summary: str) -> JobError:
        examples = "".join(
            f" Line {each['line']}: {each['reason']}" for each in self.problems.first[Outcome.FAILED][:3]
        )
        return JobError(f"{summary}, so nothing was changed.{examples}")
