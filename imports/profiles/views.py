from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role, requires, user_of
from common.editing import Seen
from common.errors import InputError
from imports.profiles import library
from imports.profiles.editors import EDITORS
from imports.profiles.library import Entry
from imports.profiles.models import Kind

PURPOSES = {
    Kind.JOB: "A job profile pairs a match profile with an action profile, under a name to import with.",
    Kind.MATCH: "A match profile says how an incoming record finds the stored record that it stands for. "
    "To protect local fields, make an action profile.",
    Kind.ACTION: "An action profile says what happens with a match and without one, and which fields are kept.",
}


def kind_or_404(kind: str) -> Kind:
    if kind not in Kind.values:
        raise Http404
    return Kind(kind)


def entry_or_404(kind: str, profile_id: str) -> Entry:
    for entry in library.entries(kind_or_404(kind)):
        if entry.id == profile_id:
            return entry
    raise Http404


@requires(Role.LIBRARIAN)
def profile_list(request: HttpRequest) -> HttpResponse:
    groups = [(kind, purpose, library.entries(kind)) for kind, purpose in PURPOSES.items()]
    return render(
        request, "profiles/list.html", {"groups": groups, "may_edit": user_of(request).role >= Role.CATALOGUER}
    )


@requires(Role.LIBRARIAN)
def detail(request: HttpRequest, kind: str, profile_id: str) -> HttpResponse:
    entry = entry_or_404(kind, profile_id)
    parts = [entry]
    if entry.kind == Kind.JOB:
        parts = [library.named(part, getattr(entry.spec, part.value)) for part in (Kind.MATCH, Kind.ACTION)]
    context = {
        "entry": entry,
        "parts": parts,
        "used_by": library.used_by(entry),
        "may_edit": user_of(request).role >= Role.CATALOGUER,
    }
    return render(request, "profiles/detail.html", context)


@requires(Role.CATALOGUER)
def add(request: HttpRequest, kind: str) -> HttpResponse:
    return _edit(request, kind_or_404(kind), None, None)


@requires(Role.CATALOGUER)
def copy(request: HttpRequest, kind: str, profile_id: str) -> HttpResponse:
    entry = entry_or_404(kind, profile_id)
    # A stock profile is copied in order to be changed, which would make its description untrue.
    own = {"name": f"Copy of {entry.spec.name}", "description": "" if entry.is_stock else entry.spec.description}
    return _edit(request, entry.kind, entry.spec.model_copy(update=own), None)


@requires(Role.CATALOGUER)
def edit(request: HttpRequest, kind: str, profile_id: str) -> HttpResponse:
    entry = entry_or_404(kind, profile_id)
    if entry.is_stock:
        return redirect("profiles:copy", kind, profile_id)
    return _edit(request, entry.kind, entry.spec, entry)


def _edit(request: HttpRequest, kind: Kind, start: library.Saved | None, replacing: Entry | None) -> HttpResponse:
    seen = Seen(request.POST, replacing and replacing.spec.model_dump(mode="json"))
    if request.method != "POST":
        editor = EDITORS[kind].showing(start)
    elif command := request.POST.get("rearrange"):
        editor = EDITORS[kind](request.POST).rearranged(command)
    else:
        editor = EDITORS[kind](request.POST)
        if spec := editor.spec():
            try:
                seen.check()
                saved = library.save(kind, spec, user_of(request), replacing)
            except InputError as refusal:
                editor.form.add_error(None, str(refusal))
            else:
                messages.success(request, f"Saved “{spec.name}”.")
                return redirect(saved)
    context = {"editor": editor, "kind": kind, "purpose": PURPOSES[kind], "entry": replacing, "seen": seen}
    return render(request, "profiles/edit.html", context)


@requires(Role.CATALOGUER)
@require_POST
def delete(request: HttpRequest, kind: str, profile_id: str) -> HttpResponse:
    entry = entry_or_404(kind, profile_id)
    library.delete(entry, user_of(request))
    messages.success(request, f"Deleted “{entry.spec.name}”.")
    return redirect("profiles:list")
