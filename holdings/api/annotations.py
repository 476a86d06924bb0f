from typing import Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Status

from accounts.roles import Role, api_requires, user_of
from common.api import valid
from holdings import annotating
from holdings.annotating import Owner
from holdings.api.schemas import Changed, NoteIn, NoteOut, Tagging, TaggingByIds, TitleFilters, named
from holdings.forms import NoteForm, TaggingForm
from holdings.jobs import tag_matching
from holdings.lookup import get_owner, get_package
from holdings.models import Agreement, Note
from holdings.search import TitleSearch
from jobs.api import JobOut
from jobs.models import Job

router = Router()


def _tags(body: Tagging) -> dict[str, list[str]]:
    return valid(TaggingForm(body.dict())).cleaned_data


@router.post("/packages/tags", response=Changed)
@api_requires(Role.LIBRARIAN)
def tag_packages(request: HttpRequest, body: TaggingByIds) -> Changed:
    return Changed(changed=annotating.tag_packages(body.ids, **_tags(body)))


@router.post("/holdings/tags", response=Changed)
@api_requires(Role.LIBRARIAN)
def tag_holdings(request: HttpRequest, body: TaggingByIds) -> Changed:
    return Changed(changed=annotating.tag_holdings(body.ids, **_tags(body)))


@router.post("/packages/{int:package_id}/holdings/tags", response={200: Changed, 202: JobOut})
@api_requires(Role.LIBRARIAN)
def tag_matching_titles(
    request: HttpRequest, package_id: int, filters: Query[TitleFilters], body: Tagging
) -> Changed | Status[Job]:
    """Tag every title that the search finds in the package. Many titles are tagged by a job."""
    search = valid(TitleSearch(filters.dict()))
    outcome = tag_matching(get_package(package_id), search, user_of(request), **_tags(body))
    return Changed(changed=outcome) if isinstance(outcome, int) else Status(202, outcome)


def _save_note(request: HttpRequest, note: Note, body: NoteIn) -> Note:
    valid(NoteForm(body.dict(), instance=note))
    annotating.save_note(note, str(request.user))
    return note


@router.put("/notes/{int:note_id}", response=NoteOut)
@api_requires(Role.LIBRARIAN)
def change_note(request: HttpRequest, note_id: int, body: NoteIn) -> Note:
    return _save_note(request, get_object_or_404(Note, pk=note_id), body)


@router.delete("/notes/{int:note_id}", response={204: None})
@api_requires(Role.LIBRARIAN)
def delete_note(request: HttpRequest, note_id: int) -> None:
    annotating.delete_note(get_object_or_404(Note, pk=note_id))


def _add_operations(kind: Literal["package", "holding"]) -> None:
    base = f"/{kind}s/{{int:owner_id}}"
    agreement_path = f"{base}/agreements/{{int:agreement_id}}"

    def both(owner_id: int, agreement_id: int) -> tuple[Owner, Agreement]:
        return get_owner(kind, owner_id), get_object_or_404(Agreement, pk=agreement_id)

    @router.post(f"{base}/notes", response={201: NoteOut}, **named(f"add {kind} note"))
    @api_requires(Role.LIBRARIAN)
    def add_note(request: HttpRequest, owner_id: int, body: NoteIn) -> Note:
        return _save_note(request, Note(**annotating.owned_by(get_owner(kind, owner_id))), body)

    @router.put(agreement_path, response={204: None}, **named(f"add {kind} agreement"))
    @api_requires(Role.LIBRARIAN)
    def link(request: HttpRequest, owner_id: int, agreement_id: int) -> None:
        annotating.link_agreement(*both(owner_id, agreement_id))

    @router.delete(agreement_path, response={204: None}, **named(f"remove {kind} agreement"))
    @api_requires(Role.LIBRARIAN)
    def unlink(request: HttpRequest, owner_id: int, agreement_id: int) -> None:
        annotating.unlink_agreement(*both(owner_id, agreement_id))


_add_operations("package")
_add_operations("holding")
