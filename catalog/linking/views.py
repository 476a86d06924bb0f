from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from catalog.keys import AUTHORITY
from catalog.linking import review, usage
from catalog.linking.forms import DecisionForm, FilterForm, PeriodForm
from catalog.linking.jobs import Relink
from catalog.linking.models import Heading
from catalog.linking.reports import REPORTS
from catalog.models import Record
from common.paging import Page, paginate
from jobs.submit import submit


def _may(request: HttpRequest) -> dict[str, bool]:
    role = user_of(request).role
    return {"may_decide": role >= Role.LIBRARIAN, "may_relink": role >= Relink.role}


def _errors_of(form: Form) -> str:
    return " ".join(str(error) for errors in form.errors.values() for error in errors)


def _bibs(request: HttpRequest, headings: QuerySet[Heading]) -> Page[Record]:
    with usage.by_index():
        page = paginate(usage.bibs_with(headings), ["id"], request.GET)
        total = page.counter()
    page.counter = lambda: total
    return page


@requires(Role.STAFF)
def review_list(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    chosen: dict[str, Any] = form.cleaned_data if form.is_valid() else {"show": "", "q": ""}
    page = review.page_of(chosen["show"], chosen["q"], request.GET)
    return render(request, "linking/review.html", {"form": form, "page": page, **chosen, **_may(request)})


@requires(Role.STAFF)
def heading(request: HttpRequest, heading_id: int) -> HttpResponse:
    [row] = review.rows_of([get_object_or_404(Heading, id=heading_id)], counted=False)
    page = _bibs(request, Heading.objects.filter(id=row.heading.id))
    note = " ".join(row.predecessor.parsed().values("682", "ai0")) if row.predecessor else ""
    return render(request, "linking/heading.html", {"row": row, "page": page, "note": note, **_may(request)})


@requires(Role.LIBRARIAN)
@require_POST
def decide(request: HttpRequest) -> HttpResponse:
    """A button's value is a decision, then optionally `all`, or one heading and the authority for it."""
    data = request.POST.copy()
    data["decision"], *rest = data.get("do", "").split(" ")
    if rest == ["all"]:
        data["everything"] = "on"
    elif rest:
        data["headings"], data["authority"] = [*rest, ""][:2]
    form, back = DecisionForm(data), request.POST.get("next", "")
    form.fields["bibs"].required = "divide" in data
    form.fields["bibs"].error_messages["required"] = "Tick at least one bib."
    if not form.is_valid():
        messages.error(request, _errors_of(form))
    else:
        chosen = form.cleaned_data
        decided, skipped, job = review.decide(chosen, user_of(request))
        if job and chosen["everything"]:
            return redirect(job)
        if job and chosen["bibs"]:
            messages.success(request, f"Job {job.pk} has started: {job.description}.")
        if decided:
            correcting = f" Job {job.pk} is correcting the bibs." if job else ""
            done = review.DECISIONS[chosen["decision"]]
            messages.success(request, f"{done} {decided:,} heading{pluralize(decided)}.{correcting}")
        if skipped:
            why = "Open a heading to choose its authority." if chosen["decision"] == "accept" else "Nothing to change."
            messages.warning(request, f"{skipped:,} heading{pluralize(skipped, ' was,s were')} left alone. {why}")
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "linking:review")


@requires(Role.STAFF)
def linked_titles(request: HttpRequest, record_id: int) -> HttpResponse:
    record = get_object_or_404(Record.objects.existing(), id=record_id, record_type=AUTHORITY)
    return render(
        request, "linking/titles.html", {"record": record, "page": _bibs(request, usage.linked_to(record.id))}
    )


@requires(Role.LIBRARIAN)
def reports(request: HttpRequest) -> HttpResponse:
    form = PeriodForm()
    if request.method == "POST":
        if not (kind := REPORTS.get(request.POST.get("report", ""))):
            raise Http404
        form = PeriodForm(request.POST)
        if form.is_valid():
            return redirect(submit(kind, form.cleaned_data if kind.has_period else {}, user_of(request)))
    kinds = [kind() for kind in REPORTS.values()]
    return render(request, "linking/reports.html", {"reports": kinds, "form": form, **_may(request)})


@requires(Relink.role)
@require_POST
def relink(request: HttpRequest) -> HttpResponse:
    return redirect(submit(Relink, {}, user_of(request)))
