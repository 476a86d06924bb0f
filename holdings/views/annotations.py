from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from common.forms import posted, problems
from holdings import annotating
from holdings.forms import AgreementForm, LinkAgreementForm, NoteForm, TaggingForm
from holdings.jobs import tag_matching
from holdings.lookup import get_owner, get_package
from holdings.models import Agreement, AgreementLine, Holding, Note
from holdings.search import TitleSearch
from holdings.views.shared import confirm, edit, number


def _tagging(request: HttpRequest) -> dict[str, list[str]] | None:
    """The tags to add or remove, or None after telling the user what is wrong with them."""
    action = "remove" if request.POST.get("action") == "remove" else "add"
    form = TaggingForm({action: request.POST.get("tags", "")})
    if form.is_valid():
        return form.cleaned_data
    messages.error(request, problems(form)[0])
    return None


def _ticked(request: HttpRequest, name: str) -> list[int]:
    """A row's box may stand for several ids, as a title does for its holdings."""
    ids = [number(text) or 0 for box in request.POST.getlist(name) for text in box.split()]
    if not ids:
        messages.error(request, "Tick at least one row first.")
    return ids


def _report(request: HttpRequest, changed: int, noun: str) -> None:
    messages.success(request, f"Tags changed on {changed:,} {noun}{pluralize(changed)}.")


@requires(Role.LIBRARIAN)
@require_POST
def change_tags(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    owner = get_owner(kind, pk)
    if tagging := _tagging(request):
        annotating.tag(owner, **tagging)
    return redirect(f"{owner.get_absolute_url()}#tags")


@requires(Role.LIBRARIAN)
@require_POST
def tag_packages(request: HttpRequest) -> HttpResponse:
    if (ids := _ticked(request, "package")) and (tagging := _tagging(request)):
        _report(request, annotating.tag_packages(ids, **tagging), "package")
    return redirect(f"{reverse('holdings:packages')}?{request.GET.urlencode()}")


@requires(Role.LIBRARIAN)
@require_POST
def tag_titles(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """From a package's page, or without one from the titles of all packages."""
    package = None if pk is None else get_package(pk)
    if request.POST.get("scope") == "all":
        if tagging := _tagging(request):
            outcome = tag_matching(package, TitleSearch(request.GET), user_of(request), **tagging)
            if isinstance(outcome, int):
                _report(request, outcome, "title")
            else:
                messages.success(request, f"That is many titles, so job {outcome.pk} is tagging them.")
    elif (ids := _ticked(request, "holding")) and (tagging := _tagging(request)):
        listed = Holding.objects.of_package(package).filter(pk__in=ids).values_list("pk", flat=True)
        _report(request, annotating.tag_holdings(listed, **tagging), "title")
    back = package.get_absolute_url() if package else reverse("holdings:titles")
    return redirect(f"{back}?{request.GET.urlencode()}")


def _edit_note(request: HttpRequest, note: Note) -> HttpResponse:
    form = NoteForm(posted(request), instance=note)
    return edit(
        request,
        form,
        lambda: annotating.save_note(note, str(request.user)),
        template="holdings/note_form.html",
        done="Note saved.",
        title="Edit note" if note.pk else "New note",
        subject=note.owner,
        note_types=Note.objects.order_by("type").values_list("type", flat=True).distinct()[:100],
    )


@requires(Role.LIBRARIAN)
def add_note(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    return _edit_note(request, Note(**annotating.owned_by(get_owner(kind, pk))))


@requires(Role.LIBRARIAN)
def edit_note(request: HttpRequest, pk: int) -> HttpResponse:
    return _edit_note(request, get_object_or_404(Note, pk=pk))


@requires(Role.LIBRARIAN)
def delete_note(request: HttpRequest, pk: int) -> HttpResponse:
    note = get_object_or_404(Note, pk=pk)
    return confirm(
        request,
        lambda: annotating.delete_note(note),
        subject=note.owner,
        done="Note deleted.",
        title=f"Delete the note “{note}”?",
        consequence="It cannot be brought back.",
        button="Delete note",
    )


@requires(Role.LIBRARIAN)
def add_agreement(request: HttpRequest, kind: str, pk: int) -> HttpResponse:
    """Link an existing agreement or a new one, whichever of the page's two forms was sent."""
    owner = get_owner(kind, pk)
    is_new = "agreement" not in request.POST
    existing = LinkAgreementForm(None if is_new else request.POST)
    new = AgreementForm(posted(request) if is_new else None)
    return edit(
        request,
        new if is_new else existing,
        lambda: annotating.link_agreement(owner, new.save() if is_new else existing.cleaned_data["agreement"]),
        done="Agreement added.",
        template="holdings/agreement_form.html",
        subject=owner,
        new=new,
        existing=existing if Agreement.objects.exists() else None,
    )


@requires(Role.LIBRARIAN)
@require_POST
def remove_agreement(request: HttpRequest, pk: int) -> HttpResponse:
    line = get_object_or_404(AgreementLine, pk=pk)
    annotating.unlink_agreement(line.owner, line.agreement)
    messages.success(request, f"{line.agreement} no longer covers {line.owner}.")
    return redirect(line.owner)
