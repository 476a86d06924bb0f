from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from catalog.edits import jobs
from jobs.access import job_to_change
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["Authority control"])


class UndoOptions(Schema):
    dry_run: bool = Field(False, description="Only log what would be restored and spared, and why.")
    keep_decisions: bool = Field(
        False, description="Spare the authorities that decisions on headings rest on, and do not take those back."
    )


@router.post("/authority-control/corrections/{int:job_id}/undo", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def undo_corrections(request: HttpRequest, job_id: int, options: Query[UndoOptions]) -> Job:
    """Take back a job's decisions, and give its bibs their earlier headings."""
    return jobs.start_undo(job_to_change(request, job_id), user_of(request), **options.dict())
