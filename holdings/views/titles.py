from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from accounts.roles import Role, requires
from common.forms import posted
from holdings import coverage
from holdings.addresses import Token, fill
from holdings.change_report import latest_changes
from holdings.columns import by_column
from holdings.effective import effective_values
from holdings.entries import FULL, entries_by_id
from holdings.forms import HoldingForm
from holdings.issues import continuous
from holdings.listing import title_page
from holdings.models import Holding, Package, Tag
from holdings.search import TitleSearch
from holdings.timeline import with_bars
from holdings.titles import everywhere, group_titles, named_exactly
from holdings.views import facts
from holdings.views.shared import annotations_context, edit

# Holdings, of which several may be one title.
PAGE_SIZE = 100


@requires(Role.STAFF)
def titles(request: HttpRequest) -> HttpResponse:
    search = TitleSearch(request.GET)
    context: dict[str, Any] = {
        "search": search,
        "any_packages": Package.objects.filter(withdrawn=False).exists(),
        "all_tags": Tag.objects.all(),
    }
    if search.is_valid():
        page = title_page(search, None, request.GET, PAGE_SIZE)
        context |= {"page": page, "groups": group_titles(entries_by_id(page.rows))}
        criteria = search.criteria()
        if page.after and not page.before and criteria.pop("field", "title") == "title" and criteria.keys() == {"q"}:
            context["exact"] = named_exactly(criteria["q"])[:5]
    return render(request, "holdings/titles.html", context)


def _link(holding: Holding) -> str:
    """Its web address, with the tokens filled in."""
    tokens = [Token(owner.token_name, owner.token_value) for owner in (holding.package, holding.package.provider)]
    return fill(holding.title_url, tokens) if holding.title_url.lower().startswith(("http://", "https://")) else ""


def _get_holding(pk: int) -> Holding:
    return get_object_or_404(Holding.objects.select_related("package__provider"), pk=pk)


@requires(Role.STAFF)
def title(request: HttpRequest, pk: int) -> HttpResponse:
    """A title's page is addressed by any of its holdings."""
    holding = _get_holding(pk)
    today = timezone.localdate()
    timeline, rows = with_bars(everywhere(holding), today)
    readable = continuous(part for row in rows if row.entry.selected for part in row.entry.readable(today, FULL) or ())
    combined = timeline.segments(readable, "success")
    all_together = [(None, combined)] if combined and len(rows) > 1 else []
    context = {
        "holding": holding,
        "about": facts.about(holding, effective_values(holding)),
        "timeline": timeline,
        "rows": [*all_together, *((row.entry, row.segments) for row in rows)],
        "packages": len({row.entry.package_id for row in rows}),
        "combined_text": coverage.describe_spans(readable, today),
    }
    return render(request, "holdings/title.html", context)


@requires(Role.STAFF)
def holding(request: HttpRequest, pk: int) -> HttpResponse:
    holding = _get_holding(pk)
    values = effective_values(holding)
    timeline, [row] = with_bars(entries_by_id([pk]), timezone.localdate())
    context = annotations_context(holding) | {
        "holding": holding,
        "package": holding.package,
        "about": facts.about(holding, values),
        "access": facts.access(holding, row.entry, values),
        "timeline": timeline,
        "row": row,
        "elsewhere": len({entry.package_id for entry in everywhere(holding)} - {holding.package_id}),
        "link": _link(holding),
        "source_cells": [(name, cells) for name, cells in by_column(holding.source_rows()).items() if any(cells)],
        "changes": latest_changes(holding),
    }
    return render(request, "holdings/holding.html", context)


@requires(Role.LIBRARIAN)
def edit_holding(request: HttpRequest, pk: int) -> HttpResponse:
    holding = _get_holding(pk)
    form = HoldingForm(posted(request), holding=holding)
    return edit(
        request,
        form,
        form.save,
        subject=holding,
        done="Title saved.",
        title="Edit title in this package",
        intro=f"These values apply in {holding.package}, and no load or sync changes them.",
        template="holdings/holding_form.html",
        managed_embargo=coverage.explain_embargo(holding.managed_embargo),
    )
