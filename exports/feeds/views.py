from dataclasses import replace

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from accounts.roles import Role, requires, user_of
from changes import service
from changes.models import Stream
from common.errors import InputError
from common.forms import posted
from common.lists import TextSearch
from common.paging import paginate, paginate_list
from exports.feeds import consumers, restores, saved, streams
from exports.feeds.forms import ExportChangesForm, SavedExportForm, StreamForm
from exports.feeds.jobs import ExportChanges
from holdings.history.forms import HistoryForm
from holdings.history.jobs import ExportTitleChanges
from holdings.models import ProxyPattern
from jobs.filters import listed_jobs
from jobs.models import Job, Schedule

PREVIEWED = 50
RECENT_JOBS = 10


@requires(Role.STAFF)
@require_GET
def consumer_list(request: HttpRequest) -> HttpResponse:
    search, everyone = TextSearch(request.GET, "Name or destination"), consumers.everyone()
    found = [each for each in everyone if search.fits(each.name, each.where)]
    context = {"search": search, "consumers": paginate_list(found, request.GET), "any": bool(everyone)}
    return render(request, "feeds/consumers.html", context)


@requires(Role.STAFF)
@require_GET
def saved_detail(request: HttpRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(saved.saved_exports(), pk=pk)
    destination = getattr(schedule, "destination", None)
    context = {
        "schedule": schedule,
        "export": saved.Export.of(schedule),
        "stream": Stream.objects.select_related("ahead").filter(pk=schedule.params.get("stream")).first(),
        "not_downloaded": "stream" in schedule.params and streams.not_downloaded(schedule.params["stream"]),
        "destination": destination,
        "address": destination and destination.address(request),
        "page": destination and paginate(destination.deliveries.select_related("export"), ["-number"], request.GET),
        "jobs": listed_jobs().filter(schedule=schedule).order_by("-pk")[:RECENT_JOBS],
    }
    return render(request, "feeds/saved_detail.html", context)


@requires(Role.LIBRARIAN)
@require_http_methods(["GET", "POST"])
def save_job(request: HttpRequest, job_id: int) -> HttpResponse:
    return _saved_form(request, saved.export_job(job_id), "Save export")


@requires(Role.LIBRARIAN)
@require_POST
def schedule_title_changes(request: HttpRequest) -> HttpResponse:
    week = replace(HistoryForm(request.POST).history(), job=None, days=7)
    job = ExportTitleChanges.start(week, user_of(request))
    return HttpResponseClientRedirect(reverse("feeds:save_job", args=[job.pk], query={"repeat": "weekly"}))


@requires(Role.LIBRARIAN)
@require_http_methods(["GET", "POST"])
def edit_saved(request: HttpRequest, pk: int) -> HttpResponse:
    return _saved_form(request, get_object_or_404(saved.saved_exports(), pk=pk), "Edit saved export")


def _saved_form(request: HttpRequest, source: Job | Schedule, title: str) -> HttpResponse:
    form = SavedExportForm(source, posted(request))
    form.initial["repeat"] = request.GET.get("repeat", form.initial["repeat"])
    if form.is_valid():
        schedule = form.save(user_of(request))
        messages.success(request, f"Saved “{schedule}”.")
        return redirect("feeds:saved_detail", schedule.pk)
    back = source.get_absolute_url() if isinstance(source, Job) else reverse("feeds:saved_detail", args=[source.pk])
    context = {"form": form, "title": title, "intro": form.export.describe(), "back": back}
    return render(request, "feeds/saved_form.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def run_saved(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(saved.run_now(get_object_or_404(saved.saved_exports(), pk=pk), user_of(request)))


@requires(Role.LIBRARIAN)
@require_POST
def delete_saved(request: HttpRequest, pk: int) -> HttpResponse:
    schedule = get_object_or_404(saved.saved_exports(), pk=pk)
    saved.delete(schedule, user_of(request))
    messages.success(request, f"Deleted “{schedule}”.")
    return redirect("feeds:consumers")


@requires(Role.LIBRARIAN)
@require_http_methods(["GET", "POST"])
def new_stream(request: HttpRequest) -> HttpResponse:
    form = StreamForm(posted(request))
    if form.is_valid():
        return redirect("feeds:stream", form.save(user_of(request)).pk)
    context = {"form": form, "title": "New stream", "button": "Create stream", "back": reverse("feeds:consumers")}
    return render(request, "feeds/stream_form.html", context)


@requires(Role.STAFF)
@require_GET
def stream_detail(request: HttpRequest, pk: int) -> HttpResponse:
    stream = get_object_or_404(Stream.objects.select_related("ahead"), pk=pk)
    schedules = streams.saved_exports_of(pk)
    context = {
        "stream": stream,
        # Changes that are taken by hand would be missing from a saved export's next file.
        "form": ExportChangesForm(stream, peek=bool(schedules)),
        "schedules": schedules,
        "not_downloaded": streams.not_downloaded(pk),
        "has_proxies": ProxyPattern.objects.exists(),
        "jobs": listed_jobs().filter(kind=ExportChanges.name, params__stream=pk).order_by("-pk")[:RECENT_JOBS],
    }
    return render(request, "feeds/stream_detail.html", context)


@requires(Role.STAFF)
@require_GET
def pending(request: HttpRequest, pk: int, *, preview: bool) -> HttpResponse:
    """Pages fetch this after they load, since it may read every item."""
    stream = get_object_or_404(Stream, pk=pk)
    try:
        counts, changes = service.preview_changes(streams.as_delivered(stream), PREVIEWED if preview else 0)
    except InputError as error:
        return render(request, "feeds/broken_filter.html", {"error": error})
    context = {"counts": counts, "total": sum(counts.values()), "changes": changes}
    return render(request, "feeds/preview.html" if preview else "feeds/pending.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def export_changes(request: HttpRequest, pk: int) -> HttpResponse:
    form = ExportChangesForm(get_object_or_404(Stream, pk=pk), request.POST)
    if not form.is_valid():
        raise InputError(
            " ".join(map(str, form.non_field_errors())) or "This stream cannot be exported in that format."
        )
    if "save" in request.POST:
        return redirect("feeds:edit_saved", form.saved_export(user_of(request)).pk)
    return redirect(form.start(user_of(request)))


@requires(Role.LIBRARIAN)
@require_POST
def reset_stream(request: HttpRequest, pk: int) -> HttpResponse:
    stream = get_object_or_404(Stream, pk=pk)
    streams.reset(stream, user_of(request), as_new="as_new" in request.POST)
    messages.success(request, "The next export will send everything again.")
    return _back_to_consumer(stream)


@requires(Role.LIBRARIAN)
@require_POST
def carry_on(request: HttpRequest, pk: int) -> HttpResponse:
    stream = get_object_or_404(Stream, pk=pk)
    restores.carry_on(stream, user_of(request))
    messages.success(request, "The stream carries on from where the backup left it.")
    return _back_to_consumer(stream)


def _back_to_consumer(stream: Stream) -> HttpResponse:
    schedule = streams.saved_exports_of(stream.pk).filter(params__peek=False).first()
    return redirect("feeds:saved_detail", schedule.pk) if schedule else redirect("feeds:stream", stream.pk)


@requires(Role.LIBRARIAN)
@require_POST
def delete_stream(request: HttpRequest, pk: int) -> HttpResponse:
    stream = get_object_or_404(Stream, pk=pk)
    streams.delete(stream, user_of(request))
    messages.success(request, f"Deleted “{stream}”.")
    return redirect("feeds:consumers")
