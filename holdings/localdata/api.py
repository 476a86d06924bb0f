from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, UploadedFile

from accounts.roles import Role, api_requires, user_of
from common.api import valid
from holdings.localdata.forms import LocalDataForm
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["Local data"])


class LocalDataIn(Schema):
    package: str = Field("", description="A name or an id, for a file that does not name its package.")
    clear_empty: bool = Field(False, description="Whether an empty cell clears the value.")
    encoding: str = ""
    dry_run: bool = False


@router.post("/local-data-loads", response={202: JobOut})
@api_requires(Role.LIBRARIAN)
def load_local_data(request: HttpRequest, options: Form[LocalDataIn], file: File[UploadedFile]) -> Job:
    """Take tags, notes, custom coverage and the like back from kbapp's CSV or Excel export, or from FOLIO's."""
    return valid(LocalDataForm(options.dict(), request.FILES)).start(file, user_of(request))
