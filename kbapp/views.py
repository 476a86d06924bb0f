from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role, public, requires, user_of
from jobs import attention, handover
from jobs.filters import notable_jobs, recent_days
from jobs.models import ACTIVE, COMPLETED, Job, Status
from kbapp import api_reference, status, traffic
from kbapp.api import api


@requires(Role.STAFF)
def home(request: HttpRequest) -> HttpResponse:
    user, jobs = user_of(request), notable_jobs().order_by("-pk")
    context = {
        "attention": attention.jobs_for(user),
        "warnings": status.warnings() | handover.warnings() if user.is_admin else {},
        "running": jobs.filter(status__in=ACTIVE).reverse()[:10],  # Or a long queue would hide those that have started.
        "recent": jobs.filter(status__in=COMPLETED)[:6],
        "days": recent_days(),
        **traffic.overall(),
    }
    return render(request, "kbapp/home.html", context)


@requires(Role.STAFF)
@require_POST
def dismiss_failure(request: HttpRequest, job_id: int) -> HttpResponse:
    get_object_or_404(Job, pk=job_id, status=Status.FAILED).dismissed_by.add(user_of(request))
    return redirect("home")


@public
def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"web": True})


@public
def ready(request: HttpRequest) -> HttpResponse:
    checks = status.readiness()
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


@requires(Role.ADMIN)
def system_status(request: HttpRequest) -> HttpResponse:
    return render(request, "kbapp/status.html", dict(status.overview()))


@requires(Role.STAFF)
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "kbapp/api.html", api_reference.outline(api.get_openapi_schema()))
