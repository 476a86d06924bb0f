from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid
from imports.models import RecordSet
from imports.record_sets.jobs import CompareRecordSet, SetParams, WithdrawalParams, WithdrawRecordSet
from imports.record_sets.listing import record_sets
from imports.record_sets.views import PackageForm
from jobs.api import JobOut
from jobs.models import Job
from jobs.submit import submit

router = Router(tags=["MARC import"])


class RecordSetIn(Schema):
    package: int | None = Field(description="The package to compare the set with.")


class RecordSetOut(Schema):
    id: int
    name: str
    package: int | None = Field(alias="package_id")
    records: int = Field(alias="size")


@router.get("/record-sets", response=Listing[RecordSetOut])
@api_requires(Role.STAFF)
def list_record_sets(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(record_sets(), ["name", "id"], paging)


@router.put("/record-sets/{int:record_set_id}", response=RecordSetOut)
@api_requires(Role.CATALOGUER)
def tie_record_set(request: HttpRequest, record_set_id: int, body: RecordSetIn) -> RecordSet:
    form = PackageForm(body.dict(), instance=get_object_or_404(record_sets(), pk=record_set_id))
    valid(form)
    return form.tie(user_of(request))


@router.post("/record-sets/{int:record_set_id}/comparison", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def compare_record_set(request: HttpRequest, record_set_id: int) -> Job:
    """List the package's titles that have no record, and the records that have no title."""
    return submit(
        CompareRecordSet, SetParams(record_set=get_object_or_404(RecordSet, pk=record_set_id).name), user_of(request)
    )


@router.post("/record-sets/{int:record_set_id}/withdrawal", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def withdraw_record_set(request: HttpRequest, record_set_id: int, dry_run: bool = False) -> Job:
    """It is logged, run for real and undone like an import."""
    name = get_object_or_404(RecordSet, pk=record_set_id).name
    return submit(WithdrawRecordSet, WithdrawalParams(record_set=name, dry_run=dry_run), user_of(request))
