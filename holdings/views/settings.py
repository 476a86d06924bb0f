"""The library's own vocabulary: access status types, tags, agreements and custom labels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Model
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Role, requires, user_of
from holdings import annotating
from holdings.forms import AccessStatusForm, AgreementForm, CustomLabelsForm, TagForm
from holdings.models import AccessStatusType, Agreement, CustomLabel, Tag
from holdings.views.shared import confirm, edit, permissions, posted


@dataclass(frozen=True)
class Vocabulary:
    """A list that the settings page and the API both manage."""

    noun: str
    hint: str
    role: Role
    model: type[Model]
    form: type[ModelForm[Any]]
    delete: Callable[[Any], None]

    @property
    def name(self) -> str:
        return self.noun.replace(" ", "_")

    @property
    def path(self) -> str:
        return f"{self.noun.replace(' ', '-')}s"

    def edit_view(self) -> Callable[..., HttpResponse]:
        @requires(self.role)
        def view(request: HttpRequest, pk: int | None = None) -> HttpResponse:
            item = None if pk is None else get_object_or_404(self.model, pk=pk)
            form = self.form(posted(request), instance=item)
            title = f"{'Edit' if item else 'New'} {self.noun}"
            return edit(request, form, form.save, done="Saved.", title=title)

        return view

    def delete_view(self) -> Callable[..., HttpResponse]:
        @requires(self.role)
        def view(request: HttpRequest, pk: int) -> HttpResponse:
            item = get_object_or_404(self.model, pk=pk)
            return confirm(
                request,
                lambda: self.delete(item),
                done=f"“{item}” deleted.",
                title=f"Delete the {self.noun} “{item}”?",
                consequence="It is taken off every package and title that has it. This cannot be undone.",
                button=f"Delete {self.noun}",
            )

        return view


ACCESS_STATUSES = Vocabulary(
    noun="access status type",
    hint="They say how the library has access, such as Subscribed, Perpetual or Trial.",
    role=Role.ADMIN,
    model=AccessStatusType,
    form=AccessStatusForm,
    delete=annotating.delete_access_status,
)
TAGS = Vocabulary(
    noun="tag",
    hint="A tag is also created when you first type it on a package or a title.",
    role=Role.LIBRARIAN,
    model=Tag,
    form=TagForm,
    delete=lambda tag: annotating.rename_tag(tag, None),
)
AGREEMENTS = Vocabulary(
    noun="agreement",
    hint="An agreement is a licence or a deal that covers packages or single titles.",
    role=Role.LIBRARIAN,
    model=Agreement,
    form=AgreementForm,
    delete=annotating.delete_agreement,
)
VOCABULARIES = (ACCESS_STATUSES, TAGS, AGREEMENTS)


@requires(Role.LIBRARIAN)
def settings(request: HttpRequest) -> HttpResponse:
    role = user_of(request).role
    lists = [(each, each.model._default_manager.all(), role >= each.role) for each in VOCABULARIES]
    context = permissions(request) | {"lists": lists, "labels": CustomLabel.names()}
    return render(request, "holdings/settings.html", context)


@requires(Role.ADMIN)
def custom_labels(request: HttpRequest) -> HttpResponse:
    form = CustomLabelsForm(posted(request))
    return edit(request, form, form.save, done="Labels saved.", title="Custom labels")
