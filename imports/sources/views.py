from django.contrib import messages
from django.forms import ChoiceField
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.forms import posted
from common.lists import TextSearch
from common.paging import paginate
from imports.sources import bulk, forms, loads, mail, overview
from imports.sources.jobs import FetchSource, SourceParams, TrySource, fetch_all
from imports.sources.models import Digest, Source
from jobs.models import UNFINISHED
from jobs.submit import submit

form_page = require_http_methods(["GET", "POST"])


@requires(Role.STAFF)
@require_safe
def source_list(request: HttpRequest) -> HttpResponse:
    search, tally = TextSearch(request.GET), overview.tally()
    statuses = {"": "Any"} | {each: f"{each.label} ({tally.get(each, 0):,})" for each in overview.Standing}
    search.fields["standing"] = ChoiceField(label="Status", choices=statuses, required=False)
    found = search.narrow(overview.sources(), "name")
    if standing := search.cleaned_data.get("standing"):
        found = found.filter(standing=standing)
    context = {
        "search": search,
        "page": paginate(found, ["name", "id"], request.GET),
        "tally": tally,
        "wants_digest": Digest.objects.filter(user=user_of(request)).exists(),
    }
    return render(request, "sources/list.html", context)


@requires(Role.STAFF)
@require_safe
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(overview.sources(), pk=pk)
    blocking = loads.blocking(source)
    context = {
        "source": source,
        "blocking": blocking,
        "decisions": loads.decisions_for(blocking) if blocking else [],
        "fetch": source.schedule.jobs.filter(status__in=UNFINISHED).first(),
        "page": paginate(source.arrivals.select_related("job"), ["-id"], request.GET),
    }
    return render(request, "sources/detail.html", context)


@requires(Role.ADMIN)
@form_page
def edit(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk) if pk is not None else None
    form = forms.SourceForm(posted(request), source, user_of(request))
    if form.is_valid():
        saved = form.save()
        messages.success(request, f"Saved “{saved}”.")
        return redirect(saved)
    back = source.get_absolute_url() if source else reverse("sources:list")
    context = {"title": f"Edit {source}" if source else "Add a source", "form": form, "back": back}
    return render(request, "sources/form.html", context)


@requires(Role.ADMIN)
@form_page
def add_many(request: HttpRequest) -> HttpResponse:
    form = bulk.BulkForm(posted(request), request.FILES or None)
    if form.is_valid():
        try:
            count = len(bulk.add_from_upload(form.cleaned_data["file"], user_of(request)))
        except InputError as error:
            for line in str(error).splitlines():
                form.add_error("file", line)
        else:
            messages.success(request, f"Added {count:,} source{pluralize(count)}.")
            return redirect("sources:list")
    context = {"title": "Add sources from a file", "form": form, "button": "Add", "back": reverse("sources:list")}
    return render(request, "common/form_page.html", context)


@requires(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    forms.delete(source, user_of(request))
    messages.success(request, f"Deleted “{source}”.")
    return redirect("sources:list")


@requires(Role.CATALOGUER)
@require_POST
def fetch(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(FetchSource.start(get_object_or_404(Source, pk=pk), user_of(request)))


@requires(Role.CATALOGUER)
@require_POST
def fetch_every(request: HttpRequest) -> HttpResponse:
    count = len(fetch_all())
    messages.success(request, f"Checking {count:,} source{pluralize(count)}.")
    return redirect("sources:list")


@requires(Role.CATALOGUER)
@require_POST
def test(request: HttpRequest, pk: int) -> HttpResponse:
    return redirect(submit(TrySource, SourceParams(source=get_object_or_404(Source, pk=pk).pk), user_of(request)))


@requires(Role.CATALOGUER)
@require_POST
def decide(request: HttpRequest, pk: int, arrival_id: int) -> HttpResponse:
    source = get_object_or_404(Source, pk=pk)
    if (decision := request.POST.get("decision", "")) not in [*loads.Decision]:
        raise InputError("Choose to approve, discard or try again.")
    loads.decide(source, loads.Decision(decision), user_of(request), arrival_id)
    return redirect(source)


@requires(Role.STAFF)
@require_POST
def digest(request: HttpRequest) -> HttpResponse:
    user, wanted = user_of(request), "wanted" in request.POST
    if wanted and not user.email:
        raise InputError("Your account has no email address. Ask an admin to add one.")
    mail.set_digest(user, wanted=wanted)
    messages.success(request, f"The digest will go to {user.email} each morning." if wanted else "The digest is off.")
    return redirect("sources:list")
