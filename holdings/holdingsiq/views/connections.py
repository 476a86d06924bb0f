from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role, requires, user_of
from common.forms import posted
from common.paging import paginate
from holdings.holdingsiq import actions, chart
from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.jobs import SyncHoldings
from holdings.holdingsiq.models import SYNC_KIND, Connection
from jobs.models import COMPLETED, Job

RUNS_IN_A_PAGE = 20


@requires(Role.ADMIN)
def connections(request: HttpRequest) -> HttpResponse:
    context = {"connections": Connection.objects.select_related("schedule")}
    return render(request, "holdingsiq/connections.html", context)


@requires(Role.ADMIN)
def connection(request: HttpRequest, pk: int) -> HttpResponse:
    shown = get_object_or_404(Connection, pk=pk)
    context = {
        "connection": shown,
        "current": shown.current_sync,
        "page": paginate(shown.syncs.select_related("created_by"), ["-id"], request.GET, RUNS_IN_A_PAGE),
        "chart": chart.chart_of(list(shown.syncs.filter(status__in=COMPLETED)[: chart.RUNS])),
    }
    return render(request, "holdingsiq/connection.html", context)


@requires(Role.ADMIN)
def progress(request: HttpRequest, job_id: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=job_id, kind=SYNC_KIND)
    return render(request, "holdingsiq/current.html", {"job": job}) if job.is_active else HttpResponseClientRefresh()


@requires(Role.ADMIN)
@sensitive_post_parameters("api_key")
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    edited = None if pk is None else get_object_or_404(Connection, pk=pk)
    context = {
        "title": f"Edit {edited}" if edited else "Add a connection",
        "back": edited.get_absolute_url() if edited else reverse("holdingsiq:connections"),
    }
    form = ConnectionForm(posted(request), instance=edited)
    if form.is_valid():
        saved = form.save_as(user_of(request))
        messages.success(request, f"Saved {saved}.")
        return redirect(saved)
    return render(request, "holdingsiq/connection_form.html", {"form": form, **context})


@requires(Role.ADMIN)
@require_POST
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    removed = get_object_or_404(Connection, pk=pk)
    actions.remove(removed, user_of(request))
    messages.success(request, f"Removed {removed}. Its packages and titles are still here.")
    return redirect("holdingsiq:connections")


@requires(Role.ADMIN)
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    tested = get_object_or_404(Connection, pk=pk)
    offer = "offers deltas" if actions.offers_deltas(tested) else "has classic snapshots only"
    return render(request, "common/toast.html", {"level": "success", "text": f"{tested} works. The account {offer}."})


@requires(Role.ADMIN)
@require_POST
def sync(request: HttpRequest, pk: int) -> HttpResponse:
    synced = get_object_or_404(Connection, pk=pk)
    SyncHoldings.start(synced, user_of(request), full="full" in request.POST)
    return redirect(synced)
