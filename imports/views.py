import tempfile

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.roles import Role, requires, user_of
from catalog.marc import rejects
from catalog.marc.reading import parse, unpack
from imports import jobs, reports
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
    like = request.GET.get("like", "")
    earlier = get_object_or_404(Job, pk=like, kind=jobs.ImportMarc.name) if like.isdecimal() else None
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
    entry = get_object_or_404(LogEntry, job=job, position=position)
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
    job, show = logged_job(job_id), request.GET.get("show", "")
    pieces = reports.csv_pieces(job, reports.entries_of(job, show))
    disposition = content_disposition_header(True, f"job-{job.pk}-{show or 'log'}.csv") or ""
    return StreamingHttpResponse(pieces, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


@requires(Role.STAFF)
@require_safe
def originals(request: HttpRequest, job_id: int, position: int | None = None) -> FileResponse:
    job, show = logged_job(job_id), request.GET.get("show", "")
    entries = reports.entries_of(job, show).filter(original__isnull=False)
    if position:
        entries = entries.filter(position=position)
    out = tempfile.TemporaryFile(dir=settings.SCRATCH_FOLDER)  # noqa: SIM115 (the response closes it)
    extension = reports.write_originals(entries, out)
    if not out.tell():
        out.close()
        raise Http404("The log keeps no such records.")
    out.seek(0)
    name = f"job-{job.pk}-{position or show or 'records'}.{extension}"
    return FileResponse(out, as_attachment=True, filename=name, content_type="application/octet-stream")
