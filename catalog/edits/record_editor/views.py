from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from accounts.roles import Role, requires, user_of
from catalog import history
from catalog.diffs import diff_records
from catalog.edits.local import OPERATIONS
from catalog.edits.record_editor import merging, notation, saving
from catalog.edits.record_editor.drafts import Draft
from catalog.edits.record_editor.forms import DuplicateForm, TextForm
from catalog.keys import BIB, RECORD_TYPES
from catalog.models import Record
from common.errors import InputError
from common.forms import problems

UNREVIEWED = "Nothing is saved yet. Read the changes below, and save again."
MISTAKEN = "Nothing was saved. Correct the lines that are marked."


@requires(Role.CATALOGUER)
@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, record_type: str) -> HttpResponse:
    if record_type not in RECORD_TYPES:
        raise Http404
    template = notation.template(record_type, f"{timezone.localdate():%y%m%d}")
    if request.method == "GET":
        return _page(request, Draft(notation.text_of(template), None, template))
    sent = _sent(request)
    draft = Draft(sent["text"], None, template)
    try:
        if not _is_to_save(request, draft, sent):
            return _page(request, draft)
        record = saving.create(draft.content, user_of(request))
    except InputError as refusal:
        return _page(request, draft, refusal=refusal)
    messages.success(request, "The record is saved.")
    return redirect(record)


@requires(Role.CATALOGUER)
@require_http_methods(["GET", "POST"])
def record(request: HttpRequest, record_id: int) -> HttpResponse:
    return _edit(request, _editable(record_id), None)


@requires(Role.CATALOGUER)
@require_http_methods(["GET", "POST"])
def merge(request: HttpRequest, record_id: int) -> HttpResponse:
    kept = _editable(record_id)
    if kept.record_type != BIB or kept.deleted:
        raise InputError("Only a live bib can take in a duplicate.")
    form = DuplicateForm(kept, request.GET or None)
    if not form.is_valid():
        return render(request, "record_editor/duplicate.html", {"record": kept, "form": form})
    return _edit(request, kept, form.cleaned_data["duplicate"])


@requires(Role.CATALOGUER)
@require_POST
def operate(request: HttpRequest, record_id: int) -> HttpResponse:
    shown, operation = _editable(record_id), request.POST.get("operation", "")
    if operation not in OPERATIONS:
        raise InputError("Choose what to do with the record.")
    if _sent(request)["version"] != shown.version:
        raise saving.Conflict(shown)
    saving.operate(shown, operation, user_of(request))
    messages.success(request, f"{OPERATIONS[operation].done} “{shown}”.")
    return redirect(shown)


def _edit(request: HttpRequest, record: Record, duplicate: Record | None) -> HttpResponse:
    if request.method == "GET":
        start = notation.shown(record.parsed())
        start = merging.with_duplicate(start, notation.shown(duplicate.parsed())) if duplicate else start
        return _page(request, Draft(notation.text_of(start), record), duplicate=duplicate)
    sent = _sent(request)
    if sent["version"] != record.version:
        return _after_conflict(request, record, sent, duplicate)
    draft = Draft(sent["text"], record)
    try:
        if not _is_to_save(request, draft, sent):
            return _page(request, draft, duplicate=duplicate)
        if duplicate:
            if sent["duplicate_version"] != duplicate.version:
                raise saving.Conflict(duplicate)
            saving.merge(record, draft.content, duplicate, user_of(request))
            messages.success(request, f"The bibs are merged, and record {duplicate.id} is deleted.")
        elif saving.update(record, draft.content, user_of(request)):
            messages.success(request, f"Saved as version {record.version + 1}.")
        else:
            messages.info(request, "Nothing had changed.")
    except InputError as refusal:
        return _page(request, draft, duplicate=duplicate, refusal=refusal)
    return redirect(record)


def _after_conflict(
    request: HttpRequest, record: Record, sent: dict[str, Any], duplicate: Record | None
) -> HttpResponse:
    """A check compares with the version that was opened. A save returns the text with both people's changes."""
    opened = history.version_or_404(record, sent["version"] or 0)
    base, theirs = notation.shown(opened.parsed()), notation.shown(record.parsed())
    draft = Draft(sent["text"], record, base)
    if _is_check(request) or draft.problems:
        return _page(request, draft, duplicate=duplicate, version=opened.version, refusal=MISTAKEN)
    text = notation.text_of(merging.with_their_changes(base, draft.reading.record, theirs))
    return _page(
        request, Draft(text, record), duplicate=duplicate, their_changes=diff_records(base, theirs), is_stale=True
    )


def _editable(record_id: int) -> Record:
    found = get_object_or_404(Record, id=record_id)
    if reason := saving.why_not_editable(found):
        raise InputError(reason)
    return found


def _sent(request: HttpRequest) -> dict[str, Any]:
    if not (form := TextForm(request.POST)).is_valid():
        raise InputError(" ".join(problems(form)))
    return form.cleaned_data


def _is_check(request: HttpRequest) -> bool:
    """htmx asks for one whenever typing pauses."""
    return "HX-Request" in request.headers


def _is_to_save(request: HttpRequest, draft: Draft, sent: dict[str, Any]) -> bool:
    if _is_check(request):
        return False
    if draft.problems:
        raise InputError(MISTAKEN)
    if sent["reviewed"] != draft.digest:
        raise InputError(UNREVIEWED)
    return True


def _page(request: HttpRequest, draft: Draft, **context: Any) -> HttpResponse:
    context = {"draft": draft, "record": draft.record, "version": draft.record and draft.record.version} | context
    return render(request, f"record_editor/{'check' if _is_check(request) else 'edit'}.html", context)
