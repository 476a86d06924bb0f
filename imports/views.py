from collections.abc import Iterator

from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.roles import Role, requires, user_of
from catalog.marc import rejects
from catalog.marc.reading import parse, unpack
from common.text import is_id
from imports import downloads, jobs, reports
from imports.forms import ImportForm, initial_options
from imports.models import LogEntry, Outcome
from jobs.filters import listed_jobs
from jobs.models import Job

RECENT_JOBS = 10
KINDS = (jobs.ImportMarc.name, jobs.UndoImport.name)


def logged_job(job_id: int) -> Job:
    return get_object_or_404(Job, pk=job_id, kind__in=KINDS)


@requires(Role.ADMIN)
@require_http_methods(["GET", "POST"])
def start(request: HttpRequest) -> HttpResponse:
    """`like` in the query names an import whose options, and file, the form starts from."""
    like = request.GET.get("like", "")[:20]
    earlier = get_object_or_404(Job, pk=like, kind=jobs.ImportMarc.name) if is_id(like) else None
    if request.method == "POST":
        form = ImportForm(request.POST, request.FILES, like=earlier)
    else:
        form = ImportForm(initial=initial_options(request.GET, earlier), like=earlier)
    if form.is_valid():
        return redirect(form.submit(user_of(request)))
    recent = listed_jobs().filter(kind__in=KINDS).order_by("-pk")[:RECENT_JOBS]
    return render(request, "imports/start.html", {"form": form, "jobs": recent})


@requires(Role.ADMIN)
@require_POST
def run_for_real(request: HttpRequest, job_id: int) -> HttpResponse:
    return redirect(jobs.run_for_real(logged_job(job_id), user_of(request)))


@requires(Role.ADMIN)
@require_POST
def undo(request: HttpRequest, job_id: int) -> HttpResponse:
    return redirect(jobs.start_undo(logged_job(job_id), user_of(request)))


@requires(Role.STAFF)
@require_safe
def entry(request: HttpRequest, job_id: int, position: int) -> HttpResponse:
    job = logged_job(job_id)
    entry = _entry_or_404(job, position)
    [row] = reports.shown_rows(job, [entry], with_created=True)
    context: dict[str, object] = {"job": job, "entry": entry, "row": row}
    if entry.original and not row.after:
        [frame] = unpack(bytes(entry.original))
        if entry.outcome == Outcome.FAILED:
            context["unreadable"] = rejects.as_text(frame)
        else:
            context["incoming"] = parse(frame, job.params["encoding"], job.params["repair_double_encoding"]).record
    return render(request, "imports/entry.html", context)


@requires(Role.STAFF)
@require_safe
def log_csv(request: HttpRequest, job_id: int) -> StreamingHttpResponse:
    show = request.GET.get("show", "")
    pieces = downloads.log_csv(logged_job(job_id), show)
    return _attachment(pieces, f"job-{job_id}-{show or 'log'}.csv", "text/csv; charset=utf-8")


@requires(Role.STAFF)
@require_safe
def originals(request: HttpRequest, job_id: int, position: int | None = None) -> StreamingHttpResponse:
    job, show = logged_job(job_id), request.GET.get("show", "")
    file = downloads.as_they_came([_entry_or_404(job, position)]) if position else downloads.originals(job, show)
    if not file:
        raise Http404("The log keeps no such records.")
    name = f"job-{job_id}-{position or show or 'records'}.{file.extension}"
    return _attachment(file.pieces, name, "application/octet-stream")


def _entry_or_404(job: Job, position: int) -> LogEntry:
    if entry := reports.entry_at(job, position):
        return entry
    raise Http404("The log has no such record.")


def _attachment(pieces: Iterator[bytes], name: str, content_type: str) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(as_attachment=True, filename=name)}
    return StreamingHttpResponse(pieces, content_type, headers=headers)
