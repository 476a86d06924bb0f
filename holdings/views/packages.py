from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from common.forms import posted
from common.paging import paginate
from holdings.entries import entries_by_id
from holdings.forms import PackageForm
from holdings.jobs import withdraw
from holdings.listing import changes_page, title_page
from holdings.lookup import get_package
from holdings.models import HoldingChange, Package, PackageLoad, Tag
from holdings.search import PackageSearch, TitleSearch
from holdings.timeline import with_bars
from holdings.views.facts import proxy_text
from holdings.views.shared import annotations_context, confirm, edit


@requires(Role.STAFF)
def packages(request: HttpRequest) -> HttpResponse:
    search = PackageSearch(request.GET)
    found = search.filter(Package.objects.all()) if search.is_valid() else Package.objects.none()
    found = found.select_related("provider", "access_status")
    context = {
        "search": search,
        "page": paginate(found, ("sort_name", "id"), request.GET),
        "any_packages": Package.objects.filter(withdrawn=False).exists(),
        "all_tags": Tag.objects.all(),
    }
    return render(request, "holdings/packages.html", context)


@requires(Role.STAFF)
def package(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    search = TitleSearch(request.GET)
    context = annotations_context(package) | {
        "package": package,
        "proxy": proxy_text(package.proxy, package.proxy_inherited),
        "search": search,
    }
    if search.is_valid():
        page = title_page(search, package, request.GET)
        timeline, rows = with_bars(entries_by_id(page.rows), timezone.localdate())
        context |= {"page": page, "timeline": timeline, "rows": rows}
    return render(request, "holdings/package.html", context)


@requires(Role.LIBRARIAN)
def edit_package(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    form = PackageForm(posted(request), package=package)
    return edit(
        request,
        form,
        form.save,
        subject=package,
        done="Package saved.",
        title="Edit package",
        template="holdings/package_form.html",
    )


@requires(Role.ADMIN)
def withdraw_package(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    return confirm(
        request,
        lambda: withdraw(package, user_of(request)),
        subject=package,
        done="The package is being withdrawn. The Export manager shows the job.",
        title=f"Withdraw {package}?",
        consequence=(
            f"Its {package.title_count:,} titles leave searches and exports. Notes, tags and agreements are kept, "
            "and come back if you load a title list under the same name."
        ),
        button="Withdraw package",
    )


@requires(Role.STAFF)
def package_history(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    page = paginate(package.loads.all(), ("-id",), request.GET)
    return render(request, "holdings/history.html", {"package": package, "page": page})


@requires(Role.STAFF)
def package_load(request: HttpRequest, pk: int) -> HttpResponse:
    load = get_object_or_404(PackageLoad.objects.select_related("package"), pk=pk)
    kind = request.GET.get("kind", "")
    if kind not in ("", *HoldingChange.Kind.values):
        raise InputError(f"“{kind}” is not a kind of change.")
    page = changes_page(load, kind, request.GET)
    return render(request, "holdings/load.html", {"package": load.package, "load": load, "kind": kind, "page": page})
