"""One person's change to one instance, from the form or the API."""

from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db import transaction

from catalog import store
from catalog.instances import numbers, saving
from catalog.instances.schema import InstanceData
from catalog.models import Record
from common.errors import InputError


@transaction.atomic
def save_instance(data: InstanceData, uuid: UUID | None = None) -> Record:
    if mistakes := {".".join(map(str, place)): message for place, message in numbers.mistakes(data)}:
        raise ValidationError(mistakes)
    store.lock_for_page()
    uuid = uuid or uuid4()
    if any(title.uuid == uuid for title in data.preceding_titles + data.succeeding_titles):
        raise InputError("A title cannot precede or succeed itself.")
    [outcome] = saving.save([saving.Draft(uuid, data)], job_id=None)
    if outcome == saving.FAILED:
        raise ValidationError({"hrid": saving.REASONS[outcome]})
    if outcome == saving.SKIPPED:
        raise InputError(saving.REASONS[outcome])
    return Record.objects.get(uuid=uuid)
