"""What several of the knowledge base's pages need."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.forms import BaseForm, Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Role, user_of
from common.errors import InputError
from holdings import annotating
from holdings.annotating import Owner
from holdings.listing import TitlePage, title_page
from holdings.models import AgreementLine, Holding, Note, Package, Tag
from holdings.search import TitleSearch


def get_package(pk: int) -> Package:
    return get_object_or_404(Package.objects.select_related("provider__source", "access_status"), pk=pk)


def get_owner(kind: str, pk: int) -> Owner:
    return get_package(pk) if kind == "package" else get_object_or_404(Holding, pk=pk)


def can_edit(request: HttpRequest) -> bool:
    return user_of(request).role >= Role.LIBRARIAN


def number(text: str | None) -> int | None:
    """An id from a query string or a checkbox."""
    if not text:
        return None
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise InputError(f"“{text[:40]}” is not a number.")
    return int(text)


def requested_page(request: HttpRequest, search: TitleSearch, package: Package | None, size: int) -> TitlePage:
    holdings = search.filter(package.holdings.all() if package else Holding.objects.all())
    return title_page(
        holdings,
        size,
        after=number(request.GET.get("after")),
        before=number(request.GET.get("before")),
        total=package.title_count if package and not search.criteria() else None,
    )


def annotations_context(request: HttpRequest, owner: Owner) -> dict[str, Any]:
    """For holdings/_annotations.html."""
    owned = annotating.owned_by(owner)
    return {
        "owner": owner,
        "kind": next(iter(owned)),
        "can_edit": can_edit(request),
        "tags": annotating.tags_of(owner),
        "all_tags": Tag.objects.all(),
        "notes": Note.objects.filter(**owned),
        "agreement_lines": AgreementLine.objects.filter(**owned).select_related("agreement"),
    }


def posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def edit(
    request: HttpRequest,
    form: BaseForm,
    save: Callable[[], object],
    *,
    back: str,
    done: str,
    template: str = "holdings/form.html",
    **context: Any,
) -> HttpResponse:
    """Show a form, or save it and go back."""
    if form.is_valid():
        save()
        messages.success(request, done)
        return redirect(back)
    return render(request, template, {"form": form, "back": back, **context})


def confirm(request: HttpRequest, act: Callable[[], object], *, back: str, done: str, **texts: str) -> HttpResponse:
    """Ask before doing something drastic. The texts are the heading, the consequence and the action."""
    return edit(request, Form(posted(request)), act, back=back, done=done, template="holdings/confirm.html", **texts)
