from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from accounts.roles import Role, requires, user_of
from catalog.forms import search_terms
from catalog.search import indexed, saving
from catalog.search.jobs import IndexField, ScanRecords, start_indexing, start_scan
from catalog.search.models import SavedSearch
from common.forms import posted
from common.lists import TextSearch
from common.paging import paginate


@requires(Role.STAFF)
@require_GET
def saved_searches(request: HttpRequest) -> HttpResponse:
    form = TextSearch(request.GET, "Name or query")
    found = form.narrow(SavedSearch.objects.select_related("saved_by"), "name", "query")
    context = {
        "form": form,
        "page": paginate(found, ["name", "id"], request.GET),
        "indexes": [(index, indexed.place_of(index.spec)) for index in indexed.field_indexes()],
    }
    return render(request, "search/saved.html", context)


@requires(Role.LIBRARIAN)
def edit_saved(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    saved = get_object_or_404(SavedSearch, pk=pk) if pk else None
    form = saving.SavedSearchForm(posted(request), instance=saved, initial=None if saved else request.GET.dict())
    if form.is_valid():
        saved = form.save_as(user_of(request))
        messages.success(request, f"Saved “{saved}” for the whole library.")
        return redirect(saved)
    context = {"title": "Edit saved search" if pk else "Save a search", "form": form, "back": reverse("search:saved")}
    return render(request, "common/form_page.html", context)


@requires(Role.LIBRARIAN)
@require_POST
def delete_saved(request: HttpRequest, pk: int) -> HttpResponse:
    saved = get_object_or_404(SavedSearch, pk=pk)
    saving.delete(saved, user_of(request))
    messages.success(request, f"Deleted “{saved}”.")
    return redirect("search:saved")


@requires(ScanRecords.role)
@require_POST
def scan(request: HttpRequest) -> HttpResponse:
    terms = search_terms(request.POST.get("search", ""))
    return redirect(start_scan(request.POST.get("record_type", ""), terms, user_of(request)))


@requires(IndexField.role)
@require_POST
def index(request: HttpRequest) -> HttpResponse:
    record_type, field = request.POST.get("record_type", ""), request.POST.get("field", "")
    return redirect(start_indexing(record_type, field, user_of(request), remove="remove" in request.POST))
