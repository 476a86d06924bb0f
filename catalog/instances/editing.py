"""One person's change to one instance, from the form or the API."""

from uuid import UUID, uuid4

from django.db import transaction

from catalog import store
from catalog.instances import saving
from catalog.instances.schema import InstanceData
from catalog.models import Record
from common.errors import InputError


@transaction.atomic
def save_instance(data: InstanceData, uuid: UUID | None = None, seen_version: str = "") -> Record:
    store.lock_catalog()
    uuid = uuid or uuid4()
    if any(title.uuid == uuid for title in data.preceding_titles + data.succeeding_titles):
        raise InputError("An instance cannot precede or succeed itself.")
    if seen_version and str(Record.objects.get(uuid=uuid).version) != seen_version:
        raise InputError("Someone changed this instance while you were editing it. Save again to overwrite that.")
    if saving.save([saving.Draft(uuid, data)], job_id=None) == [saving.SKIPPED]:
        raise InputError(saving.HAS_MARC_SOURCE)
    return Record.objects.get(uuid=uuid)
