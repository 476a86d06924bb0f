from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role, requires, user_of
from common.paging import paginate
from jobs import dispatch, downloads, holds, kinds, submit
from jobs.access import job_to_change, may_change
from jobs.filters import JobFilter, listed_jobs, notable_jobs
from jobs.models import Job


@requires(Role.STAFF)
def job_list(request: HttpRequest) -> HttpResponse:
    # Staff see only jobs with files by default. Any search, even an empty one, overrides that.
    wants_files = not user_of(request).is_librarian and request.GET.keys() <= {"before", "after"}
    jobs = listed_jobs() if request.GET.get("q") or request.GET.get("type") else notable_jobs()
    found = JobFilter({"files": "yes"} if wants_files else request.GET, jobs)
    page = paginate(found.qs if found.is_valid() else found.qs.none(), ["-id"], request.GET)
    return render(request, "jobs/list.html", {"form": found.form, "page": page})


@requires(Role.STAFF)
def job_row(request: HttpRequest, job_id: int) -> HttpResponse:
    return render(request, "jobs/row.html", {"job": get_object_or_404(listed_jobs(), pk=job_id)})


@requires(Role.STAFF)
def job_detail(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(listed_jobs(), pk=job_id)
    parameters = {label: _shown(value) for label, value in kinds.of(job).parameters(job.params).items()}
    context = {"job": job, "may_change": may_change(request, job), "parameters": parameters}
    context |= {"awaited": dispatch.awaited_by(job), "can_resume": submit.can_resume(job)}
    return render(request, "jobs/detail.html", {**kinds.of(job).detail_context(job, request), **context})


@requires(Role.STAFF)
def job_progress(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    if not job.is_active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/live.html", {"job": job, "awaited": dispatch.awaited_by(job)})


@requires(Role.STAFF)
def job_toast(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id)
    # On a 204 htmx swaps nothing, so the toast keeps its file name and estimate.
    return HttpResponse(status=204) if job.is_active else render(request, "jobs/toast.html", {"job": job})


@requires(Role.LIBRARIAN)
@require_POST
def cancel(request: HttpRequest, job_id: int) -> HttpResponse:
    job = job_to_change(request, job_id)
    submit.cancel(job)
    return redirect(job)


@requires(Role.LIBRARIAN)
@require_POST
def run_again(request: HttpRequest, job_id: int) -> HttpResponse:
    job = job_to_change(request, job_id)
    if "confirmed" not in request.POST and (caution := kinds.of(job).caution_before_again(job)):
        page = {"title": f"Run job {job.pk} again?", "button": "Run it anyway", "back": job.get_absolute_url()}
        return render(request, "jobs/again.html", {**page, "intro": job.description, "caution": caution})
    return redirect(submit.run_again(job, user_of(request), only_resume="resume" in request.POST))


@requires(Role.CATALOGUER)
@require_POST
def decide(request: HttpRequest, job_id: int) -> HttpResponse:
    job = job_to_change(request, job_id)
    decision = holds.Decision.APPROVE if "approve" in request.POST else holds.Decision.DISCARD
    holds.decide(job, decision, user_of(request))
    return redirect(job)


@requires(Role.STAFF)
def download(request: HttpRequest, job_id: int, file_id: int) -> HttpResponseBase:
    return downloads.one_file(request, get_object_or_404(Job, pk=job_id), file_id)


@requires(Role.STAFF)
def download_all(request: HttpRequest, job_id: int) -> HttpResponseBase:
    return downloads.all_files(request, get_object_or_404(Job, pk=job_id))


def _shown(value: Any) -> str:
    match value:
        case bool():
            return "Yes" if value else "No"
        case list() | tuple():
            return ", ".join(map(_shown, value))
        case dict():
            return "; ".join(f"{name}: {_shown(each)}" for name, each in value.items())
    return "" if value is None else str(value)
