"""The library's own vocabulary: access status types, tags, agreements and custom labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Model
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from accounts.roles import Role, requires, user_of
from holdings import annotating
from holdings.forms import AccessStatusForm, AgreementForm, CustomLabelsForm, TagForm
from holdings.models import AccessStatusType, Agreement, CustomLabel, Tag
from holdings.views.shared import confirm, edit, posted


@dataclass(frozen=True)
class Vocabulary:
    """A list that the settings page and the API both manage."""

    path: str
    noun: str
    role: Role
    model: type[Model]
    form: type[ModelForm[Any]]
    delete: Callable[[Any], None]

    def edit_view(self) -> Callable[..., HttpResponse]:
        @requires(self.role)
        def view(request: HttpRequest, pk: int | None = None) -> HttpResponse:
            item = None if pk is None else get_object_or_404(self.model, pk=pk)
            form = self.form(posted(request), instance=item)
            heading = f"{'Edit' if item else 'New'} {self.noun}"
            return edit(request, form, form.save, back=reverse("holdings:settings"), done="Saved.", heading=heading)

        return view

    def delete_view(self) -> Callable[..., HttpResponse]:
        @requires(self.role)
        def view(request: HttpRequest, pk: int) -> HttpResponse:
            item = get_object_or_404(self.model, pk=pk)
            return confirm(
                request,
                lambda: self.delete(item),
                back=reverse("holdings:settings"),
                done=f"“{item}” deleted.",
                heading=f"Delete the {self.noun} “{item}”?",
                consequence="It is taken off every package and title that has it. This cannot be undone.",
                action=f"Delete {self.noun}",
            )

        return view


ACCESS_STATUSES = Vocabulary(
    "access-status-types",
    "access status type",
    Role.ADMIN,
    AccessStatusType,
    AccessStatusForm,
    annotating.delete_access_status,
)
TAGS = Vocabulary("tags", "tag", Role.LIBRARIAN, Tag, TagForm, lambda tag: annotating.rename_tag(tag, None))
AGREEMENTS = Vocabulary(
    "agreements", "agreement", Role.LIBRARIAN, Agreement, AgreementForm, annotating.delete_agreement
)
VOCABULARIES = (ACCESS_STATUSES, TAGS, AGREEMENTS)


@requires(Role.LIBRARIAN)
def settings(request: HttpRequest) -> HttpResponse:
    context = {
        "statuses": AccessStatusType.objects.all(),
        "tags": Tag.objects.all(),
        "agreements": Agreement.objects.all(),
        "labels": CustomLabel.names(),
        "is_admin": user_of(request).role >= Role.ADMIN,
    }
    return render(request, "holdings/settings.html", context)


@requires(Role.ADMIN)
def custom_labels(request: HttpRequest) -> HttpResponse:
    form = CustomLabelsForm(posted(request))
    back = reverse("holdings:settings")
    return edit(request, form, form.save, back=back, done="Labels saved.", heading="Custom labels")
