"""The overlap report as a page or the API leafs through it."""

from dataclasses import dataclass

from django.db.models import F
from django.utils import timezone

from exports.overlap.analysis import Finding, Overlap, Verdict
from exports.overlap.forms import OverlapForm
from exports.overlap.freshness import is_outdated
from exports.overlap.jobs import SMALL_PACKAGE, ExportOverlap
from jobs.models import Job, Status


@dataclass
class Report:
    counts: dict[str, int]
    verdict: Verdict
    findings: list[Finding]
    # The job that gave the counts, if the package is too large to work through on the spot.
    job: Job | None = None
    # Whether the holdings have changed since that job ran.
    outdated: bool = False


def latest_job(form: OverlapForm) -> Job | None:
    return Job.objects.filter(kind=ExportOverlap.name, params=form.params()).order_by("-pk").first()


def read_report(form: OverlapForm, start: int, size: int) -> Report | None:
    """One page of a valid form's report, or None if the package is large and no job has worked it out."""
    package = form.cleaned_data["package"]
    overlap = Overlap(package, form.cleaned_data["kept"], timezone.localdate())
    if package.title_count <= SMALL_PACKAGE:
        findings = [finding for batch in overlap.findings() for finding in batch]
        counts = {verdict.value: sum(each.verdict == verdict for each in findings) for verdict in Verdict}
        verdict = _verdict_to_show(form, counts)
        return Report(counts, verdict, [each for each in findings if each.verdict == verdict][start : start + size])

    job = latest_job(form)
    if not job or job.status != Status.SUCCESSFUL:
        return None
    verdict = _verdict_to_show(form, job.outcomes)
    start = min(start, job.total)
    stored = job.overlap_verdicts.filter(verdict=verdict).values_list(F("holding_ids")[start : start + size], flat=True)
    return Report(job.outcomes, verdict, overlap.findings_for(stored.first() or []), job, is_outdated(job))


def _verdict_to_show(form: OverlapForm, counts: dict[str, int]) -> Verdict:
    return Verdict(form.cleaned_data["verdict"] or next((name for name in counts if counts[name]), Verdict.LOST))
