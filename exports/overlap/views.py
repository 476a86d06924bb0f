from datetime import date
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.paging import PAGE_SIZE, offset_of, page_at
from exports.overlap.analysis import Finding, Verdict
from exports.overlap.forms import OverlapForm
from exports.overlap.jobs import ExportOverlap
from exports.overlap.report import Report, latest_job, read_report
from holdings.coverage import describe_spans
from holdings.models import Package
from holdings.search import PackageSearch
from holdings.timeline import Timeline
from jobs.submit import submit

# Bars for a title's other packages; the export and the title's page list them all.
MOST_BARS = 5
# With more packages than this, the page offers a search to choose by.
MOST_CHOICES = 200


@requires(Role.STAFF)
def report(request: HttpRequest) -> HttpResponse:
    form = OverlapForm(request.GET if "package" in request.GET else None)
    context: dict[str, Any] = {"form": form}
    if form.errors or not form.is_bound or "choose" in request.GET:
        return render(request, "overlap/choose.html", context | _choices(form, request.GET.get("q", "")))
    start = offset_of(request.GET)
    context |= form.cleaned_data
    if found := read_report(form, start, PAGE_SIZE):
        context |= _shown(found, start, timezone.localdate())
    else:
        context["job"] = latest_job(form)
    return render(request, "overlap/report.html", context)


def _choices(form: OverlapForm, text: str) -> dict[str, Any]:
    """The packages chosen so far, then those that match the text."""
    data = form.cleaned_data if form.is_bound else {}
    chosen = [package.pk for package in (data.get("package"), *data.get("kept", ())) if package]
    packages = Package.objects.select_related("provider").order_by("sort_name", "id")
    found = list(PackageSearch({"q": text, "selected": True}).filter(packages)[: MOST_CHOICES + 1])
    choices = dict.fromkeys([*packages.filter(pk__in=chosen), *found[:MOST_CHOICES]])
    return {"choices": list(choices), "text": text, "too_many": len(found) > MOST_CHOICES}


def _shown(found: Report, start: int, today: date) -> dict[str, Any]:
    theirs = {entry.pk: entry.spans(today) or [] for each in found.findings for entry in each.elsewhere[:MOST_BARS]}
    drawn = [*theirs.values(), *(each.lost + each.kept for each in found.findings)]
    timeline = Timeline((span for spans in drawn for span in spans), today)

    def row(finding: Finding) -> dict[str, Any]:
        at_risk = "warning" if finding.verdict == Verdict.UNCERTAIN else "error"
        return {
            "finding": finding,
            "segments": timeline.segments(finding.kept, "success") + timeline.segments(finding.lost, at_risk),
            "lost": describe_spans(finding.lost, today),
            "elsewhere": [(entry, timeline.segments(theirs[entry.pk])) for entry in finding.elsewhere[:MOST_BARS]],
        }

    rows = [row(finding) for finding in found.findings]
    return {
        "report": found,
        "tabs": [(verdict, found.counts[verdict]) for verdict in Verdict],
        "total": sum(found.counts.values()),
        "timeline": timeline,
        "page": page_at(start, rows, found.counts[found.verdict]),
    }


@requires(Role.LIBRARIAN)
@require_POST
def export(request: HttpRequest) -> HttpResponse:
    form = OverlapForm(request.GET)
    if not form.is_valid():
        raise InputError("Choose the package to cancel and the packages to keep again.")
    job = submit(ExportOverlap, form.params(), user_of(request))
    if "HX-Request" in request.headers:
        return render(request, "jobs/toast.html", {"job": job, "text": "The overlap report is being exported."})
    return redirect(f"{reverse('overlap:report')}?{request.GET.urlencode()}")
