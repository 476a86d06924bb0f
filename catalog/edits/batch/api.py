from typing import Any, Literal

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from catalog.edits import jobs
from catalog.edits.batch.forms import BatchForm, SavedRulesForm
from catalog.edits.batch.models import SavedRules
from catalog.edits.rules import Rules
from common.api import valid
from common.errors import InputError
from jobs.access import job_to_change
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["Batch edit"])


class BatchIn(Schema):
    query: str = Field("", description="Give this, `saved` or `ids`.")
    saved: str = Field("", description="The name of a saved search.")
    ids: list[str] = Field([], description="As an export takes them.")
    id_kind: str = Field("", description="Take the IDs only as this kind, such as `control_number`.")
    record_type: Literal["", "bib", "authority"] = Field("", description="By default, bib for a query.")
    operation: Literal["rules", "suppress", "unsuppress", "delete", "restore"] = "rules"
    rules: Rules = ()
    rules_name: str = Field("", description="The name of saved rules, in place of `rules`.")
    dry_run: bool = False


@router.post("/edits", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def start_batch_edit(request: HttpRequest, given: BatchIn) -> Job:
    data = given.model_dump() | {"source": "ids" if given.ids else "search", "ids": "\n".join(given.ids)}
    if bool(given.ids) == bool(given.query or given.saved):
        raise InputError("Choose the records with a query or saved search, or else with IDs.")
    return valid(BatchForm(data)).start(user_of(request))


@router.post("/edits/{int:job_id}/run-for-real", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def run_edit_for_real(request: HttpRequest, job_id: int) -> Job:
    return jobs.run_for_real(job_to_change(request, job_id), user_of(request))


class EditUndoOptions(Schema):
    dry_run: bool = Field(False, description="Only log what would be restored and spared, and why.")


@router.post("/edits/{int:job_id}/undo", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def undo_edit(request: HttpRequest, job_id: int, options: Query[EditUndoOptions]) -> Job:
    return jobs.start_undo(job_to_change(request, job_id), user_of(request), dry_run=options.dry_run)


class SavedRulesIn(Schema):
    name: str
    rules: Rules


class SavedRulesOut(SavedRulesIn):
    id: int


@router.get("/saved-rules", response=list[SavedRulesOut])
@api_requires(Role.LIBRARIAN)
def list_saved_rules(request: HttpRequest) -> Any:
    return SavedRules.objects.all()


@router.post("/saved-rules", response={201: SavedRulesOut})
@api_requires(Role.CATALOGUER)
def add_saved_rules(request: HttpRequest, given: SavedRulesIn) -> SavedRules:
    return valid(SavedRulesForm(given.model_dump())).store(user_of(request))


@router.put("/saved-rules/{int:pk}", response=SavedRulesOut)
@api_requires(Role.CATALOGUER)
def replace_saved_rules(request: HttpRequest, pk: int, given: SavedRulesIn) -> SavedRules:
    saved = get_object_or_404(SavedRules, pk=pk)
    return valid(SavedRulesForm(given.model_dump(), instance=saved)).store(user_of(request))


@router.delete("/saved-rules/{int:pk}", response={204: None})
@api_requires(Role.CATALOGUER)
def delete_saved_rules(request: HttpRequest, pk: int) -> None:
    get_object_or_404(SavedRules, pk=pk).discard(user_of(request))
