from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from accounts.roles import Role, requires, user_of
from catalog.edits.batch.forms import BatchForm, SavedRulesForm
from catalog.edits.batch.jobs import BatchEdit
from catalog.edits.batch.models import SavedRules
from catalog.edits.batch.trial import sample_for, try_rules
from catalog.edits.rules import refuse_doubtful, rules_from
from catalog.edits.rules.forms import RulesWidget
from catalog.edits.rules.spec import ACTIONS
from catalog.models import Record
from common.errors import InputError
from common.forms import posted
from common.text import is_id
from jobs.models import Job

FIRST_ROW = [{"action": "replace"}]


@requires(BatchEdit.role)
def start(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        initial = {"source": "search", **request.GET.dict(), "rules": FIRST_ROW, **_like_job(request)}
        return _start_page(request, BatchForm(initial=initial))
    form = BatchForm(request.POST, request.FILES)
    return redirect(form.start(user_of(request))) if form.is_valid() else _start_page(request, form)


@requires(BatchEdit.role)
@require_POST
def ticked(request: HttpRequest) -> HttpResponse:
    records = Record.objects.existing().filter(id__in=filter(is_id, request.POST.getlist("record")))
    ids = "\n".join(map(str, records.order_by("id").values_list("uuid", flat=True)))
    return _start_page(request, BatchForm(initial={"source": "ids", "ids": ids, "rules": FIRST_ROW}))


def _start_page(request: HttpRequest, form: BatchForm) -> HttpResponse:
    return render(request, "batch/start.html", {"form": form})


def _like_job(request: HttpRequest) -> dict[str, Any]:
    """The form as it was for the job in the query string, if any."""
    if not is_id(number := request.GET.get("job", "")):
        return {}
    params = get_object_or_404(Job, pk=number, kind=BatchEdit.name).params
    terms = params.pop("search", None)
    if terms is None:
        return dict(params)
    # Any `search`, even an empty one, makes the form show a search page's choice in place of the query box.
    is_typed = terms and terms.keys() <= {"query", "saved"}
    return {**params, **(terms if is_typed else {"search": urlencode(terms)})}


@requires(Role.LIBRARIAN)
@require_POST
def trial(request: HttpRequest) -> HttpResponse:
    """For the rules editor, in whichever form it is."""
    try:
        refuse_doubtful(rules := rules_from(RulesWidget().value_from_datadict(request.POST, None, "rules")))
        context: dict[str, object] = {"trial": rules and try_rules(rules, sample_for(request.POST))}
    except InputError as error:
        context = {"problem": error}
    return render(request, "rules/trial.html", context)


@requires(Role.LIBRARIAN)
@require_safe
def choices(request: HttpRequest) -> HttpResponse:
    """The saved rules, as a menu that copies them into the editor."""
    return render(request, "rules/choices.html", {"saved": SavedRules.objects.only("name")})


@requires(Role.LIBRARIAN)
@require_safe
def rows(request: HttpRequest, pk: int) -> HttpResponse:
    saved = get_object_or_404(SavedRules, pk=pk)
    return render(request, "rules/rows.html", {"name": "rules", "rows": saved.rules, "actions": ACTIONS})


@requires(Role.LIBRARIAN)
@require_safe
def saved_rules(request: HttpRequest) -> HttpResponse:
    return render(request, "batch/saved_rules.html", {"saved": SavedRules.objects.all()})


@requires(BatchEdit.role)
def new_rules(request: HttpRequest) -> HttpResponse:
    form = SavedRulesForm(posted(request), initial={"rules": _like_job(request).get("rules") or FIRST_ROW})
    return _rules_page(request, form, "New saved rules")


@requires(BatchEdit.role)
def edit_rules(request: HttpRequest, pk: int) -> HttpResponse:
    saved = get_object_or_404(SavedRules, pk=pk)
    return _rules_page(request, SavedRulesForm(posted(request), instance=saved), f"Edit {saved}")


def _rules_page(request: HttpRequest, form: SavedRulesForm, title: str) -> HttpResponse:
    if form.is_valid():
        messages.success(request, f"Saved “{form.store(user_of(request))}”.")
        return redirect("batch:saved_rules")
    return render(
        request, "common/form_page.html", {"form": form, "title": title, "back": reverse("batch:saved_rules")}
    )


@requires(BatchEdit.role)
@require_POST
def delete_rules(request: HttpRequest, pk: int) -> HttpResponse:
    saved = get_object_or_404(SavedRules, pk=pk)
    saved.discard(user_of(request))
    messages.success(request, f"Deleted “{saved}”.")
    return redirect("batch:saved_rules")
