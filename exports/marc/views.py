from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts import audit
from accounts.roles import Role, requires, user_of
from catalog.models import Record
from common.forms import posted, problems
from common.text import is_id
from exports.eholdings.views import picker_context
from exports.marc.columns import TABLE_FORMATS
from exports.marc.forms import ExportForm, ProfileForm
from exports.marc.jobs import ExportMarc
from exports.marc.models import ExportProfile
from exports.marc.preview import preview_of
from jobs.submit import submit


@requires(ExportMarc.role)
def start(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _start_page(request, ExportForm(initial={"source": "ids", **request.GET.dict()}))
    form = ExportForm(request.POST, request.FILES)
    if not form.is_valid():
        return _start_page(request, form)
    user = user_of(request)
    return redirect(submit(ExportMarc, form.params(user), user))


@requires(ExportMarc.role)
@require_POST
def ticked(request: HttpRequest) -> HttpResponse:
    """Records ticked on a search page become a pasted list, which keeps their order."""
    ids = [int(text) for text in request.POST.getlist("record") if is_id(text)]
    records = Record.objects.existing().only("uuid", "deleted").in_bulk(ids)
    if not records:
        messages.warning(request, "No records were ticked. Go back and tick some, or give their IDs here.")
    initial = {
        "source": "ids",
        "record_type": request.POST.get("record_type"),
        "ids": "\n".join(str(records[each].uuid) for each in ids if each in records),
        "include_deleted": any(record.deleted for record in records.values()),
    }
    return _start_page(request, ExportForm(initial=initial))


def _start_page(request: HttpRequest, form: ExportForm) -> HttpResponse:
    return render(request, "marc_exports/start.html", {"form": form, **picker_context(form.picker)})


@requires(ExportMarc.role)
@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    if request.POST.get("format") not in TABLE_FORMATS:
        return render(request, "marc_exports/preview.html")
    form = ExportForm(request.POST, needs_ids=False)
    context = {"preview": preview_of(form)} if form.is_valid() else {"problems": " ".join(problems(form))}
    return render(request, "marc_exports/preview.html", context)


@requires(Role.LIBRARIAN)
def profiles(request: HttpRequest) -> HttpResponse:
    return render(request, "marc_exports/profiles.html", {"profiles": ExportProfile.objects.all()})


@requires(Role.LIBRARIAN)
def edit_profile(request: HttpRequest, profile_id: int | None = None) -> HttpResponse:
    profile = get_object_or_404(ExportProfile, pk=profile_id) if profile_id else None
    form = ProfileForm(posted(request), instance=profile)
    if form.is_valid():
        changes = audit.changes_in(form) if profile else []
        audit.record(user_of(request), "Saved export profile", form.save(), changes)
        messages.success(request, f"Saved {form.instance}.")
        return redirect("marc_exports:profiles")
    title = "Edit export profile" if profile else "New export profile"
    context = {"title": title, "form": form, "back": reverse("marc_exports:profiles")}
    return render(request, "marc_exports/profile_form.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def delete_profile(request: HttpRequest, profile_id: int) -> HttpResponse:
    profile = get_object_or_404(ExportProfile, pk=profile_id)
    profile.delete()
    audit.record(user_of(request), "Deleted export profile", profile)
    messages.success(request, f"Deleted {profile}.")
    return redirect("marc_exports:profiles")
