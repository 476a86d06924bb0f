from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from catalog import display, downloads, history
from catalog.forms import BrowseForm, SearchForm
from catalog.keys import AUTHORITY, BIB
from catalog.marc.formats import FORMATS
from catalog.models import Record
from catalog.rules import map_record
from catalog.search import builder
from catalog.search.results import NeedsScan
from common.bulk import using_indexes
from common.paging import PAGE_SIZE

VERSIONS_ON_A_PAGE = 10


@requires(Role.STAFF)
def bibs(request: HttpRequest) -> HttpResponse:
    return _search(request, BIB, "catalog/bibs.html")


@requires(Role.STAFF)
def authorities(request: HttpRequest) -> HttpResponse:
    return _search(request, AUTHORITY, "catalog/authorities.html")


def _search(request: HttpRequest, record_type: str, template: str) -> HttpResponse:
    form = SearchForm(record_type, request.GET)
    context: dict[str, object] = {
        "form": form,
        "record_type": record_type,
        "label_heading": "Title" if record_type == BIB else "Heading",
        "builder": builder.for_page(record_type, request.GET.get("query", "")),
        "examples": builder.EXAMPLES[record_type],
    }
    if form.is_valid():
        context["search"] = search = form.search()
        try:
            page = search.page(request.GET.get("before") or request.GET.get("after", ""), PAGE_SIZE)
            context |= {"page": page, "hits": [display.Hit(record, search.words.text) for record in page]}
        except NeedsScan as scan:
            context |= {"to_read": scan.to_read, "could_be_indexed": search.could_be_indexed()}
    return render(request, template, context)


@requires(Role.STAFF)
def browse(request: HttpRequest) -> HttpResponse:
    form = BrowseForm(request.GET)
    stretch = form.stretch(PAGE_SIZE) if form.is_valid() else None
    return render(request, "catalog/browse.html", {"form": form, "stretch": stretch})


@requires(Role.STAFF)
@using_indexes()  # Once, or each of its panels' look-ups would begin a transaction of its own.
def record(request: HttpRequest, record_id: int) -> HttpResponse:
    shown = get_object_or_404(Record, id=record_id)
    parsed = shown.parsed()
    mapped = map_record(parsed, shown.record_type)
    context = {
        "record": shown,
        "formats": FORMATS.values(),
        "mapped": mapped,
        "web_addresses": display.web_addresses(mapped),
        "marc": parsed,
    }
    return render(request, "catalog/record.html", context)


@requires(Role.STAFF)
def versions(request: HttpRequest, record_id: int) -> HttpResponse:
    shown = get_object_or_404(Record, id=record_id)
    context = {
        "record": shown,
        "formats": FORMATS.values(),
        "page": history.page(shown, request.GET.dict(), VERSIONS_ON_A_PAGE),
    }
    return render(request, "catalog/versions.html", context)


@requires(Role.STAFF)
def download(request: HttpRequest, record_id: int) -> HttpResponse:
    shown = get_object_or_404(Record, id=record_id)
    return downloads.download(shown, request.GET.get("format", "marc"), _number(request.GET.get("version")))


@requires(Role.CATALOGUER)
@require_POST
def restore(request: HttpRequest, record_id: int, version: int) -> HttpResponse:
    shown = get_object_or_404(Record, id=record_id)
    history.restore(shown, version, user_of(request), _number(request.POST.get("seen")))
    messages.success(request, f"Version {version} is restored, as version {shown.version}.")
    return redirect("catalog:versions", shown.id)


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() and len(text) < 10 else None
