from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile

from accounts.roles import Role, api_requires, user_of
from common.api import valid
from holdings.kbart.forms import LoadForm
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["KBART"])


class LoadIn(Schema):
    provider: str
    package: str
    date_order: str = ""
    encoding: str = Field("", description="Such as `windows-1250`. Blank is for UTF-8, UTF-16 or Windows-1252.")
    dry_run: bool = False
    approve: bool = Field(False, description="Do not wait for a decision, however much is withdrawn.")


@router.post("/kbart-loads", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def load_kbart(request: HttpRequest, options: Form[LoadIn], file: File[UploadedFile]) -> Job:
    """Load a title list as a new package, or update the provider's package of that name.

    `date_order` is `day-first` or `month-first`. The finished job's `result` has the package's id
    and the numbers of titles added, updated, withdrawn and unchanged. A load that would withdraw
    much has the status `waiting` until `POST /jobs/{job_id}/decision` answers it.
    """
    return valid(LoadForm(options.dict(), request.FILES)).start(file, user_of(request))
