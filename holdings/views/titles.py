from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from accounts.roles import Role, requires
from holdings import coverage
from holdings.columns import KBART_COLUMNS
from holdings.effective import effective
from holdings.forms import HoldingForm
from holdings.models import CustomLabel, Holding, Package
from holdings.search import TitleSearch
from holdings.timeline import with_bars
from holdings.titles import entries_by_id, everywhere, group_titles
from holdings.views.shared import annotations_context, edit, posted, requested_page

# Holdings, of which several may be one title.
PAGE_SIZE = 100


@requires(Role.STAFF)
def titles(request: HttpRequest) -> HttpResponse:
    search = TitleSearch(request.GET)
    context = {"search": search, "any_packages": Package.objects.filter(withdrawn=False).exists()}
    if search.is_valid():
        page = requested_page(request, search, None, PAGE_SIZE)
        groups = group_titles(entries_by_id(page.ids))
        return render(request, "holdings/titles.html", context | {"page": page, "groups": groups})
    return render(request, "holdings/titles.html", context)


def _get_holding(pk: int) -> Holding:
    related = ("package__provider__source", "details", "local__access_status")
    holding: Holding = get_object_or_404(Holding.objects.select_related(*related).annotate(**effective()), pk=pk)
    return holding


@requires(Role.STAFF)
def title(request: HttpRequest, pk: int) -> HttpResponse:
    """A title's page is addressed by any of its holdings."""
    holding = _get_holding(pk)
    today = timezone.localdate()
    timeline, rows = with_bars(everywhere(holding), today)
    held = coverage.merge(span for row in rows if row.entry.is_readable for span in row.spans)
    context = {
        "holding": holding,
        "timeline": timeline,
        "rows": rows,
        "combined": timeline.segments(held),
        "combined_text": coverage.describe_spans(held, today),
    }
    return render(request, "holdings/title.html", context)


@requires(Role.STAFF)
def holding(request: HttpRequest, pk: int) -> HttpResponse:
    holding = _get_holding(pk)
    timeline, [row] = with_bars(entries_by_id([pk]), timezone.localdate())
    source_rows = [(row["extra"] or {}) | row for row in holding.source_rows()]
    columns = dict.fromkeys([*KBART_COLUMNS, *(name for row in source_rows for name in row if name != "extra")])
    cells = {name: [row.get(name, "") for row in source_rows] for name in columns}
    context = annotations_context(request, holding) | {
        "holding": holding,
        "package": holding.package,
        "timeline": timeline,
        "row": row,
        "elsewhere": sum(entry.pk != pk for entry in everywhere(holding)),
        "is_link": holding.title_url.lower().startswith(("http://", "https://")),
        "custom_values": [
            (name, getattr(holding, f"effective_custom_value_{n}")) for n, name in CustomLabel.names().items()
        ],
        "source_cells": [(name, values) for name, values in cells.items() if any(values)],
        "changes": holding.changes.exclude(kind="added").order_by("-job_id")[:10],
    }
    return render(request, "holdings/holding.html", context)


@requires(Role.LIBRARIAN)
def edit_holding(request: HttpRequest, pk: int) -> HttpResponse:
    holding = _get_holding(pk)
    form = HoldingForm(posted(request), holding=holding)
    back = holding.get_absolute_url()
    template = "holdings/holding_form.html"
    return edit(request, form, form.save, back=back, done="Title saved.", template=template, holding=holding)
