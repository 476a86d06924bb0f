from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from accounts.roles import Role, requires, user_of
from catalog.edits.views import attachment, entry_or_404, logged_job
from common.text import is_id
from imports import jobs, originals
from imports.forms import ImportForm, initial_options
from imports.models import RecordSet
from jobs.filters import listed_jobs
from jobs.models import Job

RECENT_JOBS = 10
KINDS = (jobs.ImportMarc.name, jobs.UndoImport.name)


@requires(Role.CATALOGUER)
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
    return render(request, "imports/start.html", {"form": form, "jobs": recent, "record_sets": RecordSet.objects.all()})


@requires(Role.STAFF)
@require_safe
def download_originals(request: HttpRequest, job_id: int, position: int | None = None) -> StreamingHttpResponse:
    job, show = logged_job(job_id), request.GET.get("show", "")
    file = originals.as_they_came([entry_or_404(job, position)]) if position else originals.of_job(job, show)
    if not file:
        raise Http404("The log keeps no such records.")
    name = f"job-{job_id}-{position or show or 'records'}.{file.extension}"
    return attachment(file.pieces, name, "application/octet-stream")
