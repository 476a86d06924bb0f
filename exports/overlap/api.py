from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from common.api import LARGEST_PAGE, valid
from common.errors import InputError
from common.paging import PAGE_SIZE
from exports.overlap.analysis import Finding, Verdict
from exports.overlap.forms import OverlapForm
from exports.overlap.jobs import ExportOverlap
from exports.overlap.report import read_report
from holdings.api.schemas import HoldingOut, Input
from holdings.coverage import describe_spans
from jobs.api import JobOut
from jobs.models import Job
from jobs.submit import submit

router = Router(tags=["Overlap"])


class OverlapIn(Input):
    package: int = Field(description="The package to cancel.")
    kept: list[int] = Field([], description="The packages that are kept; by default all others.")


class OverlapQuery(Schema):
    package: int
    kept: list[int] = []
    verdict: Verdict | None = Field(None, description="By default the first that has any titles.")
    offset: int = Field(0, ge=0)
    limit: int = Field(PAGE_SIZE, ge=1, le=LARGEST_PAGE)


class FindingOut(Schema):
    holding: HoldingOut = Field(alias="title")
    coverage_compared: str = Field(alias="title.access_in_words")
    coverage_lost: str
    coverage_kept: str
    elsewhere: list[HoldingOut]
    remark: str

    @staticmethod
    def resolve_coverage_lost(finding: Finding) -> str:
        return describe_spans(finding.lost, timezone.localdate())

    @staticmethod
    def resolve_coverage_kept(finding: Finding) -> str:
        return describe_spans(finding.kept, timezone.localdate())


class ReportOut(Schema):
    counts: dict[str, int]
    verdict: Verdict
    findings: list[FindingOut]
    outdated: bool = Field(description="Whether the holdings have changed since a job worked out the counts.")


@router.get("/overlap", response=ReportOut)
@api_requires(Role.STAFF)
def read_overlap(request: HttpRequest, query: Query[OverlapQuery]) -> Any:
    """What cancelling a package would lose. A large package must have been exported first."""
    if report := read_report(valid(OverlapForm(query.dict())), query.offset, query.limit):
        return report
    raise InputError("This package is too large to compare on the spot. Export its overlap report first.")


@router.post("/overlap/exports", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def export_overlap(request: HttpRequest, body: OverlapIn) -> Job:
    return submit(ExportOverlap, valid(OverlapForm(body.dict())).params(), user_of(request))
