from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Role, requires, user_of
from common.forms import posted
from holdings.forms import CustomLabelsForm
from holdings.models import CustomLabel
from holdings.views.shared import confirm, edit
from holdings.vocabularies import VOCABULARIES, Vocabulary


@requires(Role.LIBRARIAN)
def settings(request: HttpRequest) -> HttpResponse:
    role = user_of(request).role
    lists = [(each, each.items(), role >= each.role) for each in VOCABULARIES]
    context = {"lists": lists, "labels": CustomLabel.names()}
    return render(request, "holdings/settings.html", context)


@requires(Role.ADMIN)
def custom_labels(request: HttpRequest) -> HttpResponse:
    form = CustomLabelsForm(posted(request))
    return edit(request, form, form.save, done="Labels saved.", title="Custom labels")


def edit_view(vocabulary: Vocabulary) -> Callable[..., HttpResponse]:
    @requires(vocabulary.role)
    def view(request: HttpRequest, pk: int | None = None) -> HttpResponse:
        item = None if pk is None else get_object_or_404(vocabulary.items(), pk=pk)
        form = vocabulary.form(posted(request), instance=item)
        title = f"{'Edit' if item else 'New'} {vocabulary.noun}"
        return edit(request, form, form.save, done="Saved.", title=title)

    return view


def delete_view(vocabulary: Vocabulary) -> Callable[..., HttpResponse]:
    @requires(vocabulary.role)
    def view(request: HttpRequest, pk: int) -> HttpResponse:
        item = get_object_or_404(vocabulary.items(), pk=pk)
        return confirm(
            request,
            lambda: vocabulary.delete(item),
            done=f"“{item}” deleted.",
            title=f"Delete the {vocabulary.noun} “{item}”?",
            consequence=f"{vocabulary.if_deleted} This cannot be undone.",
            button=f"Delete {vocabulary.noun}",
        )

    return view
