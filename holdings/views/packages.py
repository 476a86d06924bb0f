from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.roles import Role, requires, user_of
from common.errors import InputError
from holdings.forms import PackageForm
from holdings.jobs import WithdrawPackage
from holdings.models import HoldingChange, Package, Tag
from holdings.search import PackageSearch, TitleSearch
from holdings.timeline import with_bars
from holdings.titles import entries_by_id
from holdings.views.shared import annotations_context, can_edit, edit, get_package, number, posted, requested_page
from jobs.submit import submit

PAGE_SIZE = 50


@requires(Role.STAFF)
def packages(request: HttpRequest) -> HttpResponse:
    search = PackageSearch(request.GET)
    found = search.filter(Package.objects.all()) if search.is_valid() else Package.objects.none()
    found = found.select_related("provider", "access_status").order_by("sort_name", "id")
    context = {
        "search": search,
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "any_packages": Package.objects.filter(withdrawn=False).exists(),
        "can_edit": can_edit(request),
        "is_admin": user_of(request).role >= Role.ADMIN,
        "all_tags": Tag.objects.all(),
    }
    return render(request, "holdings/packages.html", context)


@requires(Role.STAFF)
def package(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    search = TitleSearch(request.GET)
    context = annotations_context(request, package) | {
        "package": package,
        "search": search,
        "is_admin": user_of(request).role >= Role.ADMIN,
    }
    if search.is_valid():
        page = requested_page(request, search, package, PAGE_SIZE)
        timeline, rows = with_bars(entries_by_id(page.ids), timezone.localdate())
        context |= {"page": page, "timeline": timeline, "rows": rows}
    return render(request, "holdings/package.html", context)


@requires(Role.LIBRARIAN)
def edit_package(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    form = PackageForm(posted(request), package=package)
    back = package.get_absolute_url()
    return edit(request, form, form.save, back=back, done="Package saved.", heading="Edit package", subject=package)


@requires(Role.ADMIN)
def withdraw_package(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    WithdrawPackage.check(package)
    if request.method == "POST":
        job = submit(WithdrawPackage, {"package": package.pk}, user_of(request))
        messages.success(request, f"{package} is being withdrawn.")
        return redirect(job)
    context = {
        "heading": f"Withdraw {package}?",
        "consequence": (
            f"Its {package.title_count:,} titles leave searches and exports. Notes, tags and agreements are kept, "
            "and come back if you load a title list under the same name."
        ),
        "action": "Withdraw package",
        "back": package.get_absolute_url(),
    }
    return render(request, "holdings/confirm.html", context)


@requires(Role.STAFF)
def package_history(request: HttpRequest, pk: int) -> HttpResponse:
    package = get_package(pk)
    loads = package.loads.order_by("-pk")
    job_id = number(request.GET.get("job"))
    load = get_object_or_404(loads.filter(job_id=job_id)[:1]) if job_id is not None else loads.first()
    kind = request.GET.get("kind", "")
    if kind not in ("", *HoldingChange.Kind.values):
        raise InputError(f"“{kind}” is not a kind of change.")
    changes = []
    if load and (not kind or getattr(load, kind)):
        found = HoldingChange.objects.filter(job_id=load.job_id, package=package, **({"kind": kind} if kind else {}))
        found = found.filter(holding__gt=number(request.GET.get("after")) or 0).order_by("holding_id")
        changes = list(found.prefetch_related("holding")[: PAGE_SIZE + 1])
    context = {
        "package": package,
        "loads": Paginator(loads, 10).get_page(request.GET.get("page")),
        "load": load,
        "kind": kind,
        "changes": changes[:PAGE_SIZE],
        "next": changes[PAGE_SIZE - 1].holding_id if len(changes) > PAGE_SIZE else None,
    }
    return render(request, "holdings/history.html", context)
