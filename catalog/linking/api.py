from datetime import date
from typing import Any, Literal
from uuid import UUID

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from catalog.keys import AUTHORITY, BIB
from catalog.linking import review
from catalog.linking.jobs import Relink
from catalog.linking.links import usage
from catalog.linking.models import Heading
from catalog.linking.review.forms import SHOW, DecisionForm, FilterForm, PeriodForm
from catalog.linking.review.reports import REPORTS
from catalog.linking.states import State
from catalog.models import Record
from common.api import Listing, Paging, listing, listing_of, valid
from jobs.api import JobOut
from jobs.models import Job
from jobs.submit import submit

router = Router(tags=["Authority control"])


class LinkedRecord(Schema):
    id: int
    uuid: UUID
    label: str


class BibHeadingOut(Schema):
    id: str = Field(description="A whole number, as text because it is too large for JavaScript.")
    heading: str
    type: str
    thesaurus: str
    state: str
    linked: bool
    authorities: list[LinkedRecord] = Field(description="The linked authority, or else the candidates.")
    tag: str | None = Field(None, description="The field's tag, when one bib's headings are listed.")
    bibs: int | None = Field(None, description=f"In the review list. Counting stops at {usage.COUNT_UP_TO + 1}.")


class ReviewFilter(Schema):
    show: str = Field("", description=f"One of {', '.join(filter(None, SHOW))}.")
    q: str = Field("", description="The beginning of a heading.")


class DecisionIn(ReviewFilter):
    decision: Literal["accept", "reject", "forget"]
    headings: list[str] = []
    bibs: list[int] = Field(
        [], description="Give only these bibs of one heading the authority's form and $0, as a job."
    )
    everything: bool = Field(False, description="Decide every heading that `show` and `q` pick, as a job.")
    authority: int | None = Field(None, description="The record to accept. Without it, a heading's only candidate.")
    number: str = Field("", description="The authority's LCCN or address, in place of `authority`.")
    correct: bool = Field(True, description="Also give the bibs the accepted authority's heading.")


class DecisionOut(Schema):
    decided: int
    skipped: int
    job: JobOut | None


class PeriodIn(Schema):
    days: int | None = None
    since: date | None = None
    until: date | None = None


def _body(row: review.Row, **more: Any) -> dict[str, Any]:
    heading = row.heading
    return {
        "id": str(heading.id),
        "heading": str(heading),
        "type": heading.parsed.type_label,
        "thesaurus": heading.parsed.thesaurus,
        "state": State(heading.state).name.lower(),
        "linked": row.is_linked,
        "authorities": row.candidates,
        **more,
    }


@router.get("/authority-control/review", response=Listing[BibHeadingOut])
@api_requires(Role.STAFF)
def list_headings_to_review(request: HttpRequest, search: Query[ReviewFilter], paging: Query[Paging]) -> dict[str, Any]:
    chosen = valid(FilterForm(search.dict())).cleaned_data
    page = review.page_of(chosen["show"], chosen["q"], {"after": paging.after}, paging.limit)
    return listing_of(page) | {"items": [_body(row, bibs=row.bibs) for row in page]}


@router.post("/authority-control/decisions", response=DecisionOut)
@api_requires(Role.LIBRARIAN)
def decide_headings(request: HttpRequest, body: DecisionIn) -> dict[str, Any]:
    return review.decide(valid(DecisionForm(body.dict())).cleaned_data, user_of(request))._asdict()


@router.get("/authority-control/headings/{heading_id}/bibs", response=Listing[LinkedRecord])
@api_requires(Role.STAFF)
def list_bibs_with_heading(request: HttpRequest, heading_id: int, paging: Query[Paging]) -> dict[str, Any]:
    get_object_or_404(Heading, id=heading_id)
    with usage.by_index():
        return listing(usage.bibs_with(Heading.objects.filter(id=heading_id)), ["id"], paging)


@router.get("/authority-control/bibs/{int:record_id}/headings", response=list[BibHeadingOut])
@api_requires(Role.STAFF)
def list_headings_of_bib(request: HttpRequest, record_id: int) -> list[dict[str, Any]]:
    bib = get_object_or_404(Record.objects.existing(), id=record_id, record_type=BIB)
    return [_body(row, tag=tag) for tag, row, _ in review.rows_of_bib(bib)]


@router.get("/authority-control/authorities/{int:record_id}/bibs", response=Listing[LinkedRecord])
@api_requires(Role.STAFF)
def list_linked_titles(request: HttpRequest, record_id: int, paging: Query[Paging]) -> dict[str, Any]:
    get_object_or_404(Record.objects.existing(), id=record_id, record_type=AUTHORITY)
    with usage.by_index():
        return listing(usage.bibs_with(usage.linked_to(record_id)), ["id"], paging)


@router.post("/authority-control/reports/{name}", response={202: JobOut}, description=f"One of {', '.join(REPORTS)}.")
@api_requires(Role.LIBRARIAN)
def run_authority_report(request: HttpRequest, name: str, period: Query[PeriodIn]) -> Job:
    if not (kind := REPORTS.get(name)):
        raise Http404
    return submit(kind.name, valid(PeriodForm(period.dict())).cleaned_data if kind.has_period else {}, user_of(request))


@router.post("/authority-control/relink", response={202: JobOut})
@api_requires(Relink.role)
def relink_bibs(request: HttpRequest) -> Job:
    return submit(Relink, {}, user_of(request))
