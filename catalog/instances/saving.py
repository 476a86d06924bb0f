"""Saving instances and generating their records, in sets.

The generated MARC is stored like any other, so search, exports and change streams need know nothing
of instances. It is generated again whenever the instance, or a title linked with it, changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import orjson
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from catalog import store
from catalog.instances import related
from catalog.instances.generator import generate
from catalog.instances.models import Instance, TitleLink
from catalog.instances.numbers import ControlNumbers
from catalog.instances.schema import InstanceData
from catalog.keys import BIB
from catalog.models import Record
from catalog.sql import TEXTS, texts
from catalog.store.preparation import prepare
from common.bulk import batched, execute

CREATED, UPDATED, UNCHANGED, SKIPPED, FAILED = "created", "updated", "unchanged", "skipped", "failed"
# Why `save` gives these outcomes.
REASONS = {
    SKIPPED: "A MARC record has this UUID, and is changed by importing MARC.",
    FAILED: "Another bib has this control number, or it is of the form that kbapp makes up. Give another, or none.",
}
REGENERATED_AT_ONCE = 1000


@dataclass
class Draft:
    uuid: UUID
    data: InstanceData
    # As another system gave them; otherwise now.
    created_at: datetime | None = None
    updated_at: datetime | None = None


@transaction.atomic
def save(drafts: Sequence[Draft], job_id: int | None) -> list[str]:
    """Returns each draft's outcome. Drafts with the same UUID apply in their order."""
    store.lock_catalog()
    uuids = {draft.uuid for draft in drafts}
    free = Q(generated=True) | Q(undone=True, record_type=BIB)
    taken = set(Record.objects.filter(~free, uuid__in=uuids).values_list("uuid", flat=True))
    instances = Instance.objects.in_bulk(uuids, field_name="uuid")
    numbers = ControlNumbers(draft.data.hrid for draft in drafts)
    changed, outcomes, now = {}, [], timezone.now()
    for draft in drafts:
        data, instance = draft.data.stored(), instances.get(draft.uuid)
        if draft.uuid in taken or (instance and instance.data == data):
            outcomes.append(SKIPPED if draft.uuid in taken else UNCHANGED)
            continue
        if not numbers.take(draft.uuid, draft.data, instance):
            outcomes.append(FAILED)
            continue
        outcomes.append(UPDATED if instance else CREATED)
        instance = instance or Instance(uuid=draft.uuid, created_at=draft.created_at or now)
        instance.data, instance.updated_at = data, draft.updated_at or now
        instances[draft.uuid] = changed[draft.uuid] = instance
    if changed:
        formerly_linked = related.linked_with(changed.keys())
        _write(list(changed.values()))
        _regenerate(changed.keys() | formerly_linked | related.linked_with(changed.keys()), job_id)
    return outcomes


def _write(instances: list[Instance]) -> None:
    execute(
        f"""
        INSERT INTO instances_instance (uuid, data, created_at, updated_at)
        SELECT * FROM unnest({TEXTS}::uuid[], {TEXTS}::jsonb[], {TEXTS}::timestamptz[], {TEXTS}::timestamptz[])
        ON CONFLICT (uuid) DO UPDATE SET data = excluded.data, updated_at = excluded.updated_at
        """,
        [
            texts(str(each.uuid) for each in instances),
            texts(orjson.dumps(each.data).decode() for each in instances),
            texts(each.created_at.isoformat() for each in instances),
            texts(each.updated_at.isoformat() for each in instances),
        ],
    )
    related.write_links(instances)


def _regenerate(uuids: set[UUID], job_id: int | None) -> None:
    for some in batched(sorted(uuids), REGENERATED_AT_ONCE):
        _regenerate_batch(set(some), job_id)


def _regenerate_batch(uuids: set[UUID], job_id: int | None) -> None:
    records = Record.objects.existing().filter(uuid__in=uuids).values_list("uuid", "id", "generated")
    record_ids = {uuid: record_id for uuid, record_id, _ in records}
    overlaid = {uuid for uuid, _, generated in records if not generated}
    instances = list(Instance.objects.filter(uuid__in=uuids - overlaid).order_by("id"))
    titles = related.titles_of(instances)
    plan = store.current_plan()
    changes = []
    for instance in instances:
        dates = {"created": instance.created_at, "updated": instance.updated_at}
        record = generate(instance.data | dates | titles[instance.uuid] | {"hrid": instance.hrid})
        prepared = prepare(record, plan)
        prepared.uuid = str(instance.uuid)
        changes.append(store.Change(prepared, record_ids.get(instance.uuid), generated=True))
    store.write(changes, job_id)


def follow_linked_titles(changes: list[store.Change], job_id: int | None) -> None:
    """Keep 780 and 785 true when a MARC record that an instance names is written.

    The new versions belong to no job, so that an undo does not revert them: it comes through here too.
    """
    bibs = [change for change in changes if change.prepared.record_type == BIB and not change.generated]
    if not bibs or not TitleLink.objects.exists():
        return
    uuids = [change.uuid for change in bibs]
    if linked := related.linked_with(uuids):
        related.note_undone(uuids)
    moved = related.relink([change for change in bibs if change.created and not change.prepared.deleted])
    _regenerate(linked | moved, job_id=None)
