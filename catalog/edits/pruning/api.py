from datetime import date
from typing import Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from catalog.edits.pruning import jobs
from catalog.edits.pruning.forms import PruneForm
from common.api import Listing, Paging, listing, valid
from jobs.api import JobOut
from jobs.filters import listed_jobs
from jobs.models import Job

router = Router(tags=["System status"])


class PruningIn(Schema):
    before: date = Field(description="A day in the library's time zone, up to today.")

    def day(self) -> date:
        valid(PruneForm(self.dict()))
        return self.before


@router.get("/pruning/jobs", response=Listing[JobOut])
@api_requires(Role.ADMIN)
def preview_pruning(request: HttpRequest, options: Query[PruningIn], paging: Query[Paging]) -> dict[str, Any]:
    """The jobs that could no longer be undone after a pruning. This changes nothing."""
    return listing(listed_jobs() & jobs.losing_undo(options.day()), ["-id"], paging)


@router.post("/pruning", response={202: JobOut})
@api_requires(Role.ADMIN)
def prune(request: HttpRequest, options: PruningIn) -> Job:
    """Erase the logs of the jobs that ended before this day, and the versions replaced before it. There is no undo."""
    return jobs.Prune.start(options.day(), user_of(request))
