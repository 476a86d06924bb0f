from array import array
from collections.abc import Iterator
from datetime import date
from typing import Any

from django.db.models import Value
from django.http import HttpRequest
from django.utils import timezone

from accounts.models import Role
from changes.journal import array_literal
from common.spreadsheet import write_csv
from common.text import file_name_words
from exports.overlap.analysis import Finding, Overlap, Verdict
from exports.overlap.forms import OverlapParams
from exports.overlap.freshness import fingerprint, is_outdated
from exports.overlap.models import StoredVerdict
from holdings.columns import RECORD_SEPARATOR, VALUE_SEPARATOR
from holdings.coverage import describe_spans
from holdings.entries import Entry
from holdings.models import Package
from holdings.ranges import summarise
from jobs.kinds import JobKind, register
from jobs.models import Job
from jobs.run import JobError, Run

# Up to this many titles, the page works the report out by itself.
SMALL_PACKAGE = 500

HEADINGS = (
    "Title",
    "ISSN/ISBN",
    "Publication Type",
    "If Cancelled",
    "Coverage",
    "Embargo",
    "Coverage Lost",
    "Coverage Kept",
    "Also In",
    "Remark",
    "Title Tags",
)


def _compared(entry: Entry) -> tuple[str, str]:
    """The coverage and the embargo in force."""
    dates, embargo = summarise(entry.ranges)
    return (dates + entry.custom_note).strip(), embargo


def cells(finding: Finding, today: date) -> tuple[str, ...]:
    title = finding.title
    elsewhere = (
        ";".join((entry.package_name, entry.provider_name, *_compared(entry))).rstrip(";")
        for entry in finding.elsewhere
    )
    return (
        title.title,
        title.identifiers,
        title.resource_type,
        str(finding.verdict.label),
        *_compared(title),
        describe_spans(finding.lost, today),
        describe_spans(finding.kept, today),
        RECORD_SEPARATOR.join(text.replace(RECORD_SEPARATOR, VALUE_SEPARATOR) for text in elsewhere),
        finding.remark,
        VALUE_SEPARATOR.join(title.tags),
    )


@register
class ExportOverlap(JobKind[OverlapParams]):
    name = "export_overlap"
    label = "Overlap report"
    role = Role.LIBRARIAN
    outcomes = tuple(Verdict.values)
    is_export = True
    detail_template = "overlap/job.html"

    def describe(self, params: OverlapParams) -> str:
        return f"What cancelling {Package.objects.get(pk=params['package'])} would lose"

    def is_large(self, params: OverlapParams) -> bool:
        return Package.objects.get(pk=params["package"]).title_count > 10_000

    def parameters(self, params: OverlapParams) -> dict[str, Any]:
        kept = Package.objects.filter(pk__in=params["kept"]).order_by("sort_name")
        return {
            "Package to cancel": Package.objects.get(pk=params["package"]).name,
            "Packages kept": "; ".join(package.name for package in kept) or "All others",
        }

    def detail_context(self, job: Job, request: HttpRequest) -> dict[str, Any]:
        return {"overlap": job.params, "is_outdated": job.is_completed and is_outdated(job)}

    def run(self, run: Run[OverlapParams]) -> None:
        package = Package.objects.get(pk=run.params["package"])
        today = timezone.localdate(run.job.created_at)
        overlap = Overlap(package, list(Package.objects.filter(pk__in=run.params["kept"])), today)
        ids = {verdict: array("q") for verdict in Verdict}

        def rows() -> Iterator[tuple[str, ...]]:
            for findings in overlap.findings():
                for finding in findings:
                    ids[finding.verdict].append(finding.title.pk)
                    yield cells(finding, overlap.today)
                run.progress(done=sum(map(len, ids.values())))

        if run.checkpoint.get("finished"):
            return
        if gone := Package.objects.filter(pk__in=[package.pk, *run.params["kept"]], withdrawn=True).first():
            raise JobError(f"The package “{gone}” has been withdrawn. Choose the packages again.")
        compared = fingerprint(run.params)  # first, so that a change during the run outdates the report
        run.progress(done=0, total=package.title_count)
        with run.file(run.job.dated_name(f"{file_name_words(package.name)}_overlap.csv")) as file:
            file.rows = write_csv(file.out, HEADINGS, rows())
        with run.step() as step:
            StoredVerdict.objects.filter(job__params=run.params, job__lt=run.job.pk).delete()
            for verdict, holding_ids in ids.items():
                # As text, since adapting a million ids one by one takes more memory than a worker has.
                listed = Value(array_literal(holding_ids))
                StoredVerdict.objects.create(job=run.job, verdict=verdict, holding_ids=listed)
                step.count(**{verdict.value: len(holding_ids)})
            step.result["fingerprint"] = compared
            step.checkpoint["finished"] = True
