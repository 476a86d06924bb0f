from typing import Any

from django.http import HttpRequest, HttpResponseBase
from ninja import Field, File, Form, Query, Router, Schema, UploadedFile

from accounts.roles import Role, api_requires, user_of
from catalog.api import FieldChangeOut
from catalog.edits import jobs, reading
from catalog.edits.api import UndoOptions
from catalog.edits.views import log_csv, logged_job
from common.api import Listing, Paging, listing_of, valid
from imports import views
from imports.forms import ImportForm
from imports.record_sets import api as record_sets
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["MARC import"])
router.add_router("", record_sets.router)


class ImportIn(Schema):
    profile: str = Field("", description="A job profile's name. The default is `create-or-update`.")
    match_profile: str = Field("", description="With `action_profile`, in place of `profile`.")
    action_profile: str = ""
    dry_run: bool = False
    encoding: str = Field("", description="Leave it empty to have each record's encoding detected.")
    repair_double_encoding: bool = False
    record_set: str = Field("", description="The set that supplies these records. A new name makes a new set.")
    complete: bool = Field(False, description="The file has the whole set, so withdraw the records that it lacks.")
    partial: bool = Field(False, description="Withdraw nothing, although the job profile's files are complete.")
    approve: bool = Field(False, description="Do not wait for a decision, however much is withdrawn.")


class LogFilter(Schema):
    show: str = Field("", description=f"One of: {', '.join(reading.FILTERS)}.")


class LogEntryOut(Schema):
    position: int | None = Field(description="Null for a bib that authority control reached.")
    outcome: str
    record_type: str
    label: str
    matched_on: str
    reason: str
    warnings: list[str]
    record_id: int | None
    candidates: list[int] = Field(description="Negative for a record that a dry run would create.")
    changes: list[FieldChangeOut]


def _entry_out(row: reading.Row) -> LogEntryOut:
    entry = row.entry
    return LogEntryOut(
        position=row.position,
        outcome=entry.outcome,
        record_type=entry.record_type,
        label=entry.label,
        matched_on=entry.matched_on,
        reason=entry.reason,
        warnings=entry.warning_list,
        record_id=entry.stored_id,
        candidates=entry.candidates or [],
        changes=[FieldChangeOut.from_orm(change) for change in row.changes],
    )


@router.post("/imports", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def import_marc(request: HttpRequest, file: File[UploadedFile], options: Form[ImportIn]) -> Job:
    return valid(ImportForm(options.dict(), request.FILES)).submit(user_of(request))


@router.post("/imports/{int:job_id}/run-for-real", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def run_import_for_real(request: HttpRequest, job_id: int) -> Job:
    """Import a dry run's file with the same profiles."""
    return jobs.run_for_real(logged_job(job_id), user_of(request))


@router.post("/imports/{int:job_id}/undo", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def undo_import(request: HttpRequest, job_id: int, options: Query[UndoOptions]) -> Job:
    return jobs.start_undo(logged_job(job_id), user_of(request), **options.dict())


@router.get("/imports/{int:job_id}/log", response=Listing[LogEntryOut])
@api_requires(Role.STAFF)
def get_import_log(request: HttpRequest, job_id: int, only: Query[LogFilter], paging: Query[Paging]) -> dict[str, Any]:
    """The log of an import or of an undo."""
    job = logged_job(job_id)
    page = reading.page_of(job, only.show, {"after": paging.after}, paging.limit)
    return {**listing_of(page), "items": [_entry_out(row) for row in reading.rows_of(job, page.rows)]}


@router.get("/imports/{int:job_id}/log.csv")
@api_requires(Role.STAFF)
def download_import_log(request: HttpRequest, job_id: int, only: Query[LogFilter]) -> HttpResponseBase:
    return log_csv(request, job_id)


@router.get("/imports/{int:job_id}/originals")
@api_requires(Role.STAFF)
def download_original_records(request: HttpRequest, job_id: int, only: Query[LogFilter]) -> HttpResponseBase:
    """The records that were repaired or not loaded, as they came, in a file to correct and load again."""
    return views.download_originals(request, job_id)
