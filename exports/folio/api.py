"""FOLIO's calls for eHoldings exports, so that scripts written for it need only a new address and token."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema
from ninja.errors import HttpError

from accounts.roles import Role, api_requires, user_of
from common.errors import InputError
from exports.eholdings.fields import PACKAGE_FIELDS, TITLE_FIELDS
from exports.eholdings.jobs import ExportHoldings
from exports.eholdings.selection import Selection
from exports.folio.schemas import ExportConfig, FolioJob, FolioJobs, JobIn
from exports.folio.search import find_jobs, folio_jobs
from exports.folio.title_filters import title_search
from holdings.lookup import find_holding, find_package
from jobs import downloads
from jobs.submit import submit

router = Router(tags=["FOLIO export jobs"], by_alias=True, exclude_none=True)

LARGEST_NUMBER = 2**31 - 1
LARGEST_PAGE = 10_000


class JobQuery(Schema):
    query: str = Field("", description="CQL", max_length=5_000)
    offset: int = Field(0, ge=0, le=LARGEST_NUMBER)
    limit: int = Field(10, ge=0, le=LARGEST_NUMBER)


@router.post("/jobs", response={201: FolioJob})
@api_requires(Role.LIBRARIAN)
def create_job(request: HttpRequest, job: JobIn) -> FolioJob:
    parameters = job.export_type_specific_parameters
    params: dict[str, Any] = {
        **_selection(parameters.e_holdings_export_config).params(),
        "folio": parameters.model_dump(by_alias=True, exclude_none=True),
        "description": job.description,
    }
    return FolioJob.of(submit(ExportHoldings.name, params, user_of(request)), request)


@router.get("/jobs", response=FolioJobs)
@api_requires(Role.STAFF)
def list_jobs(request: HttpRequest, page: Query[JobQuery]) -> FolioJobs:
    if unknown := request.GET.keys() - JobQuery.model_fields.keys():
        raise InputError(f"The parameter “{min(unknown)}” is not supported.")
    found = find_jobs(page.query)
    jobs = found[page.offset :][: min(page.limit, LARGEST_PAGE)]
    return FolioJobs(job_records=[FolioJob.of(job, request) for job in jobs], total_records=found.count())


@router.get("/jobs/{job_id}", response=FolioJob)
@api_requires(Role.STAFF)
def get_job(request: HttpRequest, job_id: UUID) -> FolioJob:
    return FolioJob.of(get_object_or_404(folio_jobs(), uuid=job_id), request)


@router.get("/jobs/{job_id}/download")
@api_requires(Role.STAFF)
def download_job(request: HttpRequest, job_id: UUID) -> HttpResponseBase:
    job = get_object_or_404(folio_jobs(), uuid=job_id)
    if not job.is_completed:
        raise HttpError(404, f"The job has no file. It is {job.get_status_display().lower()}.")
    return downloads.one_file(request, job, next((file.pk for file in job.downloads), 0))


def _selection(config: ExportConfig) -> Selection:
    package_fields = _known(config.package_fields or [], PACKAGE_FIELDS, "packageFields")
    title_fields = _known(config.title_fields or [], TITLE_FIELDS, "titleFields")
    if not package_fields and not title_fields:
        raise InputError("Name at least one field in packageFields or titleFields.")
    try:
        search = title_search(config.title_search_filters or "").query_string()
    except ValidationError as error:
        raise InputError(f"titleSearchFilters: {' '.join(error.messages)}") from error
    if config.record_type == "PACKAGE":
        return Selection("folio", [find_package(config.record_id).pk], None, search, package_fields, title_fields)
    if search:
        raise InputError("titleSearchFilters cannot narrow a RESOURCE, which is one title.")
    holding = find_holding(config.record_id)
    return Selection("folio", [holding.package_id], holding.pk, "", package_fields, title_fields)


def _known(keys: list[str], declared: Collection[str], name: str) -> list[str]:
    if unknown := [key for key in keys if key not in declared]:
        raise InputError(f"{name}: the field “{unknown[0]}” is not supported.")
    return list(dict.fromkeys(keys))
