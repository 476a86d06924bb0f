"""FOLIO's JSON for export jobs, under its own names."""

from datetime import datetime
from typing import Any, Literal, Self
from uuid import UUID

from django.http import HttpRequest
from django.urls import reverse
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from jobs.models import Job, Status

JOB_TYPE = "E_HOLDINGS"
# FOLIO has no partial or cancelled state.
STATUSES: dict[str, str] = {
    Status.SCHEDULED: "SCHEDULED",
    Status.IN_PROGRESS: "IN_PROGRESS",
    Status.WAITING: "IN_PROGRESS",
    Status.SUCCESSFUL: "SUCCESSFUL",
    Status.COMPLETED_WITH_ERRORS: "SUCCESSFUL",
    Status.FAILED: "FAILED",
    Status.CANCELLED: "FAILED",
}


class FolioIn(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")


class ExportConfig(FolioIn):
    record_id: str = Field(description="`provider-package`, or `provider-package-title`.", pattern=r"^[^\x00]*$")
    record_type: Literal["PACKAGE", "RESOURCE"]
    package_fields: list[str] | None = None
    title_fields: list[str] | None = None
    title_search_filters: str | None = Field(None, pattern=r"^[^\x00]*$")


class Parameters(FolioIn):
    e_holdings_export_config: ExportConfig


class JobIn(FolioIn):
    type: Literal["E_HOLDINGS"]
    export_type_specific_parameters: Parameters
    description: str | None = Field(None, max_length=1000, pattern=r"^[^\x00]*$")
    # FOLIO's scripts may send these, and FOLIO too answers with its own values.
    name: str | None = None
    tenant: str | None = None
    source: str | None = None
    is_system_source: bool | None = None
    output_format: str | None = None


class FolioOut(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)


class Progress(FolioOut):
    total: int
    processed: int
    progress: int


class Metadata(FolioOut):
    created_date: datetime
    created_by_username: str | None
    updated_date: datetime


class FolioJob(FolioOut):
    id: UUID
    name: str
    description: str
    source: str | None
    is_system_source: bool
    tenant: str | None
    type: str
    export_type_specific_parameters: dict[str, Any]
    status: str
    files: list[str]
    file_names: list[str]
    start_time: datetime | None
    end_time: datetime | None
    output_format: str
    error_details: str | None
    progress: Progress
    metadata: Metadata

    @classmethod
    def of(cls, job: Job, request: HttpRequest) -> Self:
        username = job.created_by.username if job.created_by else None
        address = request.build_absolute_uri(reverse("folio:download_job", args=[job.uuid]))
        total = job.total if job.is_completed else job.progress_total or 0
        return cls(
            id=job.uuid,
            name=f"{job.pk:06}",
            description=job.description,
            source=username,
            is_system_source=job.by_scheduler,
            tenant=request.headers.get("X-Okapi-Tenant"),
            type=JOB_TYPE,
            export_type_specific_parameters=job.params["folio"],
            status=STATUSES[job.status],
            files=[address for _ in job.downloads],
            file_names=[file.name for file in job.downloads],
            start_time=job.started_at,
            end_time=job.ended_at,
            output_format="Comma-Separated Values (CSV)",
            error_details="The job was cancelled." if job.status == Status.CANCELLED else job.error or None,
            progress=Progress(
                total=total,
                processed=total if job.is_completed else job.progress_done,
                progress=100 if job.is_completed else job.percent or 0,
            ),
            metadata=Metadata(
                created_date=job.created_at,
                created_by_username=username,
                updated_date=job.ended_at or job.started_at or job.created_at,
            ),
        )


class FolioJobs(FolioOut):
    job_records: list[FolioJob]
    total_records: int
