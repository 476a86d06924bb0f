"""Searching the vendor's knowledge base, and fetching packages from it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.paging import Total
from common.text import is_id
from holdings.holdingsiq import actions, details
from holdings.holdingsiq.client import catalogue
from holdings.holdingsiq.forms import FetchForm, VendorSearchForm
from holdings.holdingsiq.models import Connection
from holdings.holdingsiq.templatetags.holdingsiq import details_status
from holdings.models import Package


@requires(Role.LIBRARIAN)
def search(request: HttpRequest) -> HttpResponse:
    # Nothing is asked until the form is sent, since every request counts against the quota.
    form = VendorSearchForm(request.GET or None)
    context: dict[str, Any] = {"form": form, "connections": Connection.objects.all()}
    if form.is_valid():
        try:
            context |= _results(form)
        except InputError as error:
            context["problem"] = str(error)
    return render(request, "holdingsiq/search.html", context)


def _results(form: VendorSearchForm) -> dict[str, Any]:
    total, items = actions.search(form)
    connection, page = form.cleaned_data["connection"], form.cleaned_data["page"]
    size = actions.RESULTS_IN_A_PAGE
    here = {(each.provider.number, each.number): each for each in connection.packages.select_related("provider")}

    def stored(entry: catalogue.InPackage) -> Package | None:
        return here.get((entry.vendor_id, entry.package_id))

    has_next = page * size < total and (page + 1) * size <= catalogue.WINDOW
    return {
        "connection": connection,
        "page": {"total": Total(total)},
        "previous": page - 1,
        "next": page + 1 if has_next else None,
        "packages": [
            (each, details.content_type(each), stored(each)) for each in items if isinstance(each, catalogue.Package)
        ],
        "titles": [
            (
                each,
                details.identifiers(each, (details.ISSN, details.ISBN), (details.PRINT, details.ONLINE)),
                [
                    (entry, details.coverage(entry.managed_coverage_list), stored(entry))
                    for entry in sorted(each.customer_resources_list, key=lambda entry: not entry.is_selected)
                ],
            )
            for each in items
            if isinstance(each, catalogue.Title)
        ],
    }


@requires(Role.LIBRARIAN)
@require_POST
def fetch(request: HttpRequest) -> HttpResponse:
    form = FetchForm(request.POST)
    if not form.is_valid():
        raise InputError("That package cannot be fetched. Search for it again.")
    return redirect(actions.fetch(form, user_of(request)))


@requires(Role.LIBRARIAN)
def details_notice(request: HttpRequest) -> HttpResponse:
    """When these packages' details were fetched. A POST has them fetched again."""
    ids = [int(text) for text in request.GET.get("packages", "").split(",") if is_id(text)]
    packages = list(actions.from_vendor(ids))
    if request.method == "POST":
        actions.refresh_details(packages, user_of(request))
    return render(request, "holdingsiq/details_status.html", details_status(packages, user_of(request)))
