"""What several of the knowledge base's pages need."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.forms import BaseForm, Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from common.errors import InputError
from common.forms import posted
from common.text import is_id
from holdings import annotating
from holdings.annotating import Owner
from holdings.models import AgreementLine, Note, Tag


def number(text: str | None) -> int | None:
    """An id from a query string or a checkbox."""
    if not text:
        return None
    if not is_id(text):
        raise InputError(f"“{text[:40]}” is not a number.")
    return int(text)


def annotations_context(owner: Owner) -> dict[str, Any]:
    """For holdings/_annotations.html."""
    owned = annotating.owned_by(owner)
    return {
        "owner": owner,
        "kind": next(iter(owned)),
        "tags": annotating.tags_of(owner),
        "all_tags": Tag.objects.all(),
        "notes": Note.objects.filter(**owned),
        "agreement_lines": AgreementLine.objects.filter(**owned).select_related("agreement"),
    }


def edit(
    request: HttpRequest,
    form: BaseForm,
    save: Callable[[], object],
    *,
    subject: Owner | None = None,
    done: str,
    template: str = "holdings/form.html",
    **context: Any,
) -> HttpResponse:
    """Show a form, or save it and go back to its subject's page, or else to the settings."""
    back = subject.get_absolute_url() if subject else reverse("holdings:settings")
    if form.is_valid():
        save()
        messages.success(request, done)
        return redirect(back)
    return render(request, template, {"form": form, "subject": subject, "back": back, **context})


def confirm(request: HttpRequest, act: Callable[[], object], **options: Any) -> HttpResponse:
    """Ask before doing something drastic. Give a title, the consequence, the button and what edit() takes."""
    return edit(request, Form(posted(request)), act, template="holdings/confirm.html", **options)
