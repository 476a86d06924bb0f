from collections.abc import Iterator

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.roles import Role, requires, user_of
from catalog.edits import downloads, jobs, reading
from catalog.edits.kinds import EditingJob
from catalog.edits.models import Edit, LogEntry
from jobs import kinds, submit
from jobs.access import job_to_change
from jobs.models import Job


def logged_job(job_id: int) -> Job:
    job = get_object_or_404(Job, pk=job_id)
    if not isinstance(kinds.of(job), EditingJob):
        raise Http404("That job keeps no log of records.")
    return job


def entry_or_404(job: Job, position: int) -> LogEntry:
    if entry := reading.entry_at(job, position):
        return entry
    raise Http404("The log has no such record.")


def attachment(pieces: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return StreamingHttpResponse(pieces, content_type, headers=headers)


@requires(Role.LIBRARIAN)
@require_POST
def run_for_real(request: HttpRequest, job_id: int) -> HttpResponse:
    return redirect(jobs.run_for_real(job_to_change(request, job_id), user_of(request)))


@requires(Role.LIBRARIAN)
@require_POST
def preview_undo(request: HttpRequest, job_id: int) -> HttpResponse:
    job, keep = job_to_change(request, job_id), "keep_decisions" in request.POST
    return redirect(jobs.start_undo(job, user_of(request), dry_run=True, keep_decisions=keep))


@requires(Role.LIBRARIAN)
@require_http_methods(["GET", "POST"])
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    """Asks what is to become of the part that is done."""
    job = job_to_change(request, job_id)
    kind = jobs.editing_kind(job)
    if request.method == "GET":
        context = {"job": job, "noun": kind.noun, "is_resumable": kind.nature == Edit.Nature.CHANGE}
        return render(request, "edits/cancel.html", context) if job.can_cancel else redirect(job)
    if "undo" in request.POST:
        return redirect(jobs.cancel_and_undo(job, user_of(request)))
    submit.cancel(job)
    return redirect(job)


@requires(Role.STAFF)
@require_safe
def entry(request: HttpRequest, job_id: int, position: int) -> HttpResponse:
    job = logged_job(job_id)
    kind, entry = jobs.editing_kind(job), entry_or_404(job, position)
    kind.annotate(job, rows := reading.rows_of(job, [entry], with_created=True))
    context = {"job": job, "entry": entry, "row": rows[0], **kind.entry_context(job, entry)}
    return render(request, "edits/entry.html", context)


@requires(Role.STAFF)
@require_safe
def log_csv(request: HttpRequest, job_id: int) -> StreamingHttpResponse:
    show = request.GET.get("show", "")
    pieces = downloads.log_csv(logged_job(job_id), show)
    return attachment(pieces, f"job-{job_id}-{show or 'log'}.csv", "text/csv; charset=utf-8")
