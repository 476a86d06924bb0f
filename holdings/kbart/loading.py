"""One run of a title list's load. A dry run and a held load do the same work, and roll it back."""

from collections.abc import Iterator
from pathlib import Path
from textwrap import shorten

from django.db import transaction

from holdings.change_report import write_changes
from holdings.kbart import continuity, order
from holdings.kbart.params import LoadParams
from holdings.kbart.problems import Outcome, ProblemLog
from holdings.kbart.reading import TitleList
from holdings.loading import Comparison, Load, PackageName, Scope, SourceRow
from holdings.models import HoldingChange, Package
from jobs import holds
from jobs.run import JobError, Postpone, Run, Step

MAX_FAILED_ROWS = 10_000
# A list that withdraws more than this share of its package may have been cut short.
DOUBTFUL_LOSS = 0.1
# Progress is in hundredths of the whole, of which reading takes about this many.
READING_SHARE = 40
SHOWN_WITHDRAWALS = 25
SECONDS_BEHIND_ANOTHER_LOAD = 1
TITLE_OUTCOMES = dict(HoldingChange.Kind.choices) | {"unchanged": "Unchanged"}


class Loading:
    def __init__(self, run: Run[LoadParams], problems: ProblemLog) -> None:
        self.run = run
        self.problems = problems
        self.load = Load(run.job.pk)
        self.before = order.package_of(run.params)
        self.name: PackageName = ("", run.params["provider"], "", run.params["package"])
        self.is_dry_run = bool(run.params.get("dry_run"))
        self.staged = 0
        self.failed: list[str] = []
        self.last_row = ""
        # Report files and their row counts. They are stored after any rollback, which would remove their JobFiles.
        self.reports: dict[Path, int] = {}

    def carry_out(self, step: Step) -> holds.Held | None:
        """Returns the question, if the load must wait for a decision."""
        if not self.load.try_to_lock(self.name):
            raise Postpone(SECONDS_BEHIND_ANOTHER_LOAD)
        params, before = self.run.params, self.before
        titles_before = before.title_count if before else 0
        self.run.progress(0, 100, "Reading the title list")
        path = self.run.open_upload(params["upload"])
        title_list = TitleList(path, params["date_order"] or None, params.get("encoding", ""))
        with transaction.atomic():
            comparison = self._compare(title_list)
            is_held = holds.must_wait(self.run.job, comparison.withdrawn, titles_before)
            is_kept = not (is_held or self.is_dry_run)
            # A new package's dry run has no changes to list.
            package = self._publish(comparison) if is_kept or before else None
            self._write_reports(comparison)
            step.result["first_withdrawn"] = [] if is_kept else self._first_withdrawn()
            self.load.discard()
            transaction.set_rollback(not is_kept)
        for report, rows in self.reports.items():
            self.run.store(report, report.name, rows)

        step.result.update(
            {kind: getattr(comparison, kind) for kind in TITLE_OUTCOMES},
            package=package and package.pk,
            is_new_package=before is None,
            would_wait=is_held,
            **title_list.accented_names.result(title_list.encoding),
            remarks=title_list.remarks,
            warning=self._warning(title_list, titles_before, comparison.withdrawn, is_kept=is_kept),
            problems=self.problems.counts,
            first_problems=self.problems.first,
        )
        if is_held and not self.is_dry_run:
            return holds.Held("load", comparison.withdrawn, titles_before, "titles")
        step.count(loaded=self.staged - comparison.duplicates, duplicate=comparison.duplicates, failed=len(self.failed))
        if deleted := self.problems.counts[Outcome.DELETED]:
            step.count(deleted=deleted)
        step.irreversible = step.checkpoint["published"] = True
        if package and not before:
            order.pin_unfinished(params, package)
        return None

    def _compare(self, title_list: TitleList) -> Comparison:
        self.load.stage(self._rows(title_list))
        if not self.staged:
            raise self._refusal("No row could be read")
        self.run.progress(READING_SHARE, stage="Comparing with the package")
        continuity.settle_keys(self.load, self.before)
        if self.before and self.failed:
            continuity.spare_failed_titles(self.load, self.before, self.name, self.failed)
        return self.load.compare(Scope(package=self.before))

    def _publish(self, comparison: Comparison) -> Package:
        share = (100 - READING_SHARE) / max(comparison.added + comparison.updated, 1)
        [package] = self.load.publish(
            comparison, lambda written: self.run.progress(READING_SHARE + int(written * share))
        )
        return package

    def _write_reports(self, comparison: Comparison) -> None:
        job_id = self.load.job_id
        if self.problems.counts or comparison.duplicates:
            with (path := self.run.folder / f"job_{job_id}_problems.csv").open("wb") as out:
                self.reports[path] = self.problems.write(out, self.load.duplicates() if comparison.duplicates else ())
        if self.before and comparison.changes:
            with (path := self.run.folder / f"job_{job_id}_changes.csv").open("wb") as out:
                self.reports[path] = write_changes(out, HoldingChange.objects.filter(job_id=job_id))

    def _first_withdrawn(self) -> list[str]:
        changes = HoldingChange.objects.filter(job_id=self.load.job_id, kind=HoldingChange.Kind.WITHDRAWN)
        titles = changes.order_by("holding__sort_title").values_list("holding__publication_title", flat=True)
        return [shorten(title, 200) for title in titles[:SHOWN_WITHDRAWALS]]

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

    def _warning(self, title_list: TitleList, titles: int, withdrawn: int, *, is_kept: bool) -> str:
        """Text that was cut at a row's end, or in its last cell, is a valid list. Only a person can tell."""
        if not withdrawn or not (title_list.ends_mid_line or withdrawn > titles * DOUBTFUL_LOSS):
            return ""
        ending = f"ends at {self.last_row}. If the vendor's list goes on, the file was cut short: load the whole of it"
        if not is_kept:
            return f"This list {ending} instead."
        return (
            f"This list withdrew {withdrawn:,} of the package's {titles:,} titles. "
            f"It {ending}, and the titles return with their notes and tags."
        )

    def _refusal(self, summary: str) -> JobError:
        examples = "".join(
            f" Line {each['line']}: {each['reason']}" for each in self.problems.first[Outcome.FAILED][:3]
        )
        return JobError(f"{summary}, so nothing was changed.{examples}")
