from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from catalog.keys import AUTHORITY
from catalog.linking import review
from catalog.linking.jobs import Relink
from catalog.linking.links import usage
from catalog.linking.models import Heading, Holdback
from catalog.linking.review.forms import DecisionForm, FilterForm, PeriodForm
from catalog.linking.review.reports import REPORTS
from catalog.linking.states import State
from catalog.models import Record
from common.forms import problems
from common.paging import Page, paginate
from jobs.submit import submit


def _may(request: HttpRequest) -> dict[str, bool]:
    role = user_of(request).role
    return {"may_decide": role >= Role.LIBRARIAN, "may_relink": role >= Relink.role}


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
    advice = {state.name.lower(): text for state, text in review.ADVICE.items()}.get(chosen["show"])
    context = {"form": form, "page": page, "advice": advice, **chosen, **_may(request)}
    return render(request, "linking/review.html", context)


@requires(Role.STAFF)
def heading(request: HttpRequest, heading_id: int) -> HttpResponse:
    [row] = review.rows_of([get_object_or_404(review.with_progress(), id=heading_id)], counted=False)
    page = _bibs(request, Heading.objects.filter(id=row.heading.id))
    note = " ".join(row.predecessor.parsed().values("682", "ai0")) if row.predecessor else ""
    held = Holdback.objects.filter(heading_id=heading_id, bib_id__in=[bib.id for bib in page])
    reasons = dict(held.values_list("bib_id", "reason")) if row.heading.state == State.OUT_OF_DATE else {}
    bibs = [(bib, reasons.get(bib.id)) for bib in page]
    context = {"row": row, "page": page, "bibs": bibs, "note": note, **_may(request)}
    return render(request, "linking/heading.html", context)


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
    asked = Heading.objects.filter(id__in=form.cleaned_data["headings"]) if form.is_valid() else []
    if stale := [each for each in asked if each.seen(request.POST).is_stale]:
        messages.warning(request, f"Someone has just decided on “{stale[0]}”, so nothing was changed. Look again.")
    elif form.is_valid():
        outcome = review.decide(form.cleaned_data, user_of(request))
        if outcome.job and form.cleaned_data["everything"]:
            return redirect(outcome.job)
        _tell(request, form.cleaned_data["decision"], outcome)
    else:
        messages.error(request, " ".join(problems(form)))
    return redirect(back if back.startswith("/") and url_has_allowed_host_and_scheme(back, None) else "linking:review")


def _tell(request: HttpRequest, decision: str, outcome: review.Outcome) -> None:
    decided, skipped, job = outcome
    if decided or job:
        done = f"{review.DECISIONS[decision]} {decided:,} heading{pluralize(decided)}. " if decided else ""
        messages.success(request, done + (f"Job {job.pk} is correcting the bibs." if job else ""))
    if skipped:
        why = "Open a heading to choose its authority." if decision == "accept" else "Nothing to change."
        messages.warning(request, f"{skipped:,} heading{pluralize(skipped, ' was,s were')} left alone. {why}")


@requires(Role.STAFF)
def linked_titles(request: HttpRequest, record_id: int) -> HttpResponse:
    record = get_object_or_404(Record.objects.existing(), id=record_id, record_type=AUTHORITY)
    page = _bibs(request, usage.linked_to(record.id))
    return render(request, "linking/titles.html", {"record": record, "page": page, "bibs": [(bib, "") for bib in page]})


@requires(Role.LIBRARIAN)
def reports(request: HttpRequest) -> HttpResponse:
    form = PeriodForm()
    if request.method == "POST":
        if not (kind := REPORTS.get(request.POST.get("report", ""))):
            raise Http404
        form = PeriodForm(request.POST)
        if form.is_valid():
            return redirect(submit(kind.name, form.cleaned_data if kind.has_period else {}, user_of(request)))
    kinds = [kind() for kind in REPORTS.values()]
    return render(request, "linking/reports.html", {"reports": kinds, "form": form, **_may(request)})


@requires(Relink.role)
@require_POST
def relink(request: HttpRequest) -> HttpResponse:
    return redirect(submit(Relink, {}, user_of(request)))
