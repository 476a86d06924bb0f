from uuid import UUID

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import File, Router, Status, UploadedFile

from accounts.roles import Role, api_requires, user_of
from catalog.api import RecordOut
from catalog.instances.editing import save_instance
from catalog.instances.jobs import start_load
from catalog.instances.models import Instance
from catalog.instances.schema import InstanceData
from catalog.models import Record
from jobs import uploads
from jobs.api import JobOut
from jobs.models import Job

router = Router(tags=["Non-MARC bibs"])


@router.post("/instances", response={201: RecordOut})
@api_requires(Role.LIBRARIAN)
def create_instance(request: HttpRequest, instance: InstanceData) -> Status[Record]:
    """An instance with no MARC source. The answer is the record generated from it."""
    return Status(201, save_instance(instance))


@router.post("/instances/loads", response={202: JobOut})
@api_requires(Role.CATALOGUER)
def load_instances(request: HttpRequest, file: File[UploadedFile]) -> Status[Job]:
    """Load FOLIO inventory JSON, one instance to a line."""
    user = user_of(request)
    return Status(202, start_load(uploads.store(file, user), user))


@router.get("/instances/{uuid}", response=InstanceData)
@api_requires(Role.LIBRARIAN)
def get_instance(request: HttpRequest, uuid: UUID) -> InstanceData:
    """The instance as it is edited, staff-only notes included."""
    get_object_or_404(Record, uuid=uuid, generated=True)
    return InstanceData.model_validate(Instance.objects.get(uuid=uuid).data)


@router.put("/instances/{uuid}", response=RecordOut)
@api_requires(Role.LIBRARIAN)
def put_instance(request: HttpRequest, uuid: UUID, instance: InstanceData) -> Record:
    """Replace the instance, or create it with this UUID. To delete it, set `deleted`."""
    return save_instance(instance, uuid)
