"""The export modal. Every view answers htmx with a part of it."""

from hashlib import sha256
from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect, reswap, retarget, trigger_client_event

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.forms import problems
from common.tags import duration
from exports.eholdings.formats import DEFAULT_FORMAT, FORMATS
from exports.eholdings.forms import ExportForm, FieldSetForm, PickerForm, SubjectForm, picker_data
from exports.eholdings.jobs import ExportHoldings, count_rows, planned_files
from exports.eholdings.models import AbstractFieldSet
from exports.eholdings.preview import preview_of
from holdings.models import ProxyPattern
from holdings.search import TitleSearch
from jobs import estimates
from jobs.submit import submit


def _problems(form: BaseForm) -> str:
    return " ".join(problems(form))


def _refuse(form: BaseForm, request: HttpRequest) -> HttpResponse:
    """Say what is wrong beside the Export button, and leave the form as it is."""
    response = render(request, "eholdings/status.html", {"problems": _problems(form)})
    return reswap(retarget(response, "#export-status"), "innerHTML")


def picker_context(form: PickerForm, chosen: AbstractFieldSet | None = None) -> dict[str, Any]:
    return {"picker": form, "field_sets": form.saved_sets(), "chosen": chosen}


@requires(Role.LIBRARIAN)
@require_GET
def modal(request: HttpRequest) -> HttpResponse:
    # The page's whole query string arrives, with its paging.
    search = TitleSearch(request.GET.get("search", ""))
    if not search.is_valid():
        raise InputError(f"Correct the title search first. {_problems(search)}")
    data = {
        "packages": request.GET.getlist("package"),
        "all_packages": request.GET.get("all_packages"),
        "holding": request.GET.get("holding"),
        "search": search.query_string(),
    }
    subject = SubjectForm(data)
    if not subject.is_valid():
        raise InputError(_problems(subject))
    form = ExportForm(initial=data | {"format": DEFAULT_FORMAT} | picker_data({}))
    context = {
        **picker_context(form),
        "form": form,
        "packages": subject.cleaned_data["packages"],
        "holding": subject.cleaned_data["holding"],
        "search": search.describe(),
        "formats": [each for each in FORMATS.values() if subject.cleaned_data["packages"] or not each.file_per_package],
        "has_proxies": ProxyPattern.objects.exists(),
        "formats_for_readers": [name for name, each in FORMATS.items() if each.fixed_fields],
        "formats_with_fields": [name for name, each in FORMATS.items() if not each.fixed_fields],
    }
    return render(request, "eholdings/modal.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def preview(request: HttpRequest) -> HttpResponse:
    form = ExportForm(request.POST)
    context = {"preview": preview_of(form.selection())} if form.is_valid() else {"problems": _problems(form)}
    return render(request, "eholdings/preview.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    form = ExportForm(request.POST)
    if not form.is_valid():
        return _refuse(form, request)
    selection = form.selection()
    job = submit(ExportHoldings, selection.params(), user_of(request))
    if "schedule" in request.POST:
        return HttpResponseClientRedirect(reverse("feeds:save_job", args=[job.pk]))
    names = list(planned_files(job))
    files = " and ".join(names) if len(names) <= 2 else f"{names[0]} and {len(names) - 1} more files"
    seconds = estimates.seconds(job, count_rows(selection), like=("format",))
    text = f"Exporting {files}. Estimated time: {duration(seconds)}."
    return trigger_client_event(render(request, "jobs/toast.html", {"job": job, "text": text}), "closeModal")


@requires(Role.LIBRARIAN)
@require_GET
def recall_field_set(request: HttpRequest, picker: type[FieldSetForm] = FieldSetForm) -> HttpResponse:
    chosen = picker.field_sets.named(name) if (name := request.GET.get("field_set")) else None
    form = picker(initial=picker.data_for(chosen.choices if chosen else {}))
    return render(request, "eholdings/picker.html", picker_context(form, chosen))


@requires(Role.LIBRARIAN)
@require_POST
def save_field_set(request: HttpRequest, picker: type[FieldSetForm] = FieldSetForm) -> HttpResponse:
    form = picker(request.POST)
    if not form.is_valid():
        return _refuse(form, request)
    user = user_of(request)
    stored = form.replaces()
    # The confirmation carries a digest of the set, so it is asked for again if the set has changed meanwhile.
    if stored and stored.saved_by != user and request.POST.get("replace") != (seen := _digest(stored)):
        return render(request, "eholdings/picker.html", picker_context(form) | {"clash": stored, "seen": seen})
    return render(request, "eholdings/picker.html", picker_context(form, form.save(user)))


def _digest(field_set: AbstractFieldSet) -> str:
    return sha256(repr(field_set.choices).encode()).hexdigest()


@requires(Role.LIBRARIAN)
@require_POST
def delete_field_set(request: HttpRequest, pk: int, picker: type[FieldSetForm] = FieldSetForm) -> HttpResponse:
    form = picker(request.POST)
    form.saved_sets().filter(pk=pk).delete()
    return render(request, "eholdings/picker.html", picker_context(form) | {"deleted": True})
