"""Saving instances and generating their records, in sets.

The generated MARC is stored like any other, so search, exports and change streams need know nothing
of instances. It is generated again whenever the instance, or a title linked with it, changes.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

import orjson
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from catalog import store
from catalog.instances.generator import generate
from catalog.instances.models import Instance, TitleLink
from catalog.instances.schema import InstanceData
from catalog.keys import BIB
from catalog.mapping import tidy
from catalog.marc import record as marc
from catalog.marc import stored
from catalog.models import Record
from catalog.sql import TEXTS, texts
from catalog.store.preparation import prepare
from common.bulk import batched, copy_rows, execute, fetch

CREATED, UPDATED, UNCHANGED, SKIPPED = "created", "updated", "unchanged", "skipped"
HAS_MARC_SOURCE = "A MARC record has this UUID, and is changed by importing MARC."
EARLIER, LATER = "preceding_titles", "succeeding_titles"
REGENERATED_AT_ONCE = 1000

Title = dict[str, Any]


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
    changed, outcomes, now = {}, [], timezone.now()
    for draft in drafts:
        data, instance = draft.data.stored(), instances.get(draft.uuid)
        if draft.uuid in taken or (instance and instance.data == data):
            outcomes.append(SKIPPED if draft.uuid in taken else UNCHANGED)
            continue
        outcomes.append(UPDATED if instance else CREATED)
        instance = instance or Instance(uuid=draft.uuid, created_at=draft.created_at or now)
        instance.data, instance.updated_at = data, draft.updated_at or now
        instances[draft.uuid] = changed[draft.uuid] = instance
    if changed:
        formerly_linked = _linked_with(changed.keys())
        _write(list(changed.values()))
        _regenerate(changed.keys() | formerly_linked | _linked_with(changed.keys()), job_id)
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
    execute("DELETE FROM instances_titlelink WHERE instance_uuid = ANY(%s)", [[each.uuid for each in instances]])
    links = {
        (instance.uuid, UUID(title["uuid"]), name == EARLIER): None
        for instance in instances
        for name in (EARLIER, LATER)
        for title in instance.data.get(name, ())
        if title["uuid"]
    }
    columns = {"instance_uuid": "uuid", "other_uuid": "uuid", "other_is_earlier": "bool"}
    copy_rows(TitleLink._meta.db_table, columns, links)


def _linked_with(uuids: Collection[UUID] | Collection[str]) -> set[UUID]:
    """The records that name these as an earlier or later title, or that these name."""
    wanted = texts(map(str, uuids))
    statement = f"""
        SELECT other_uuid FROM instances_titlelink WHERE instance_uuid = ANY({TEXTS}::uuid[])
        UNION SELECT instance_uuid FROM instances_titlelink WHERE other_uuid = ANY({TEXTS}::uuid[])
    """
    return {uuid for (uuid,) in fetch(statement, [wanted, wanted], indexed=True)}


def _regenerate(uuids: set[UUID], job_id: int | None) -> None:
    for some in batched(sorted(uuids), REGENERATED_AT_ONCE):
        _regenerate_batch(set(some), job_id)


def _regenerate_batch(uuids: set[UUID], job_id: int | None) -> None:
    records = Record.objects.existing().filter(uuid__in=uuids).values_list("uuid", "id", "generated")
    record_ids = {uuid: record_id for uuid, record_id, _ in records}
    overlaid = {uuid for uuid, _, generated in records if not generated}
    instances = list(Instance.objects.filter(uuid__in=uuids - overlaid).order_by("id"))
    related = related_titles(instances)
    plan = store.current_plan()
    changes = []
    for instance in instances:
        dates = {"created": instance.created_at, "updated": instance.updated_at}
        record = generate(instance.data | dates | related[instance.uuid] | {"hrid": instance.hrid})
        prepared = prepare(record, plan)
        prepared.uuid = str(instance.uuid)
        changes.append(store.Change(prepared, record_ids.get(instance.uuid), generated=True))
    store.write(changes, job_id)


def related_titles(instances: list[Instance]) -> dict[UUID, dict[str, list[Title]]]:
    """Each instance's earlier and later titles: its own, then those of instances that name it."""
    titles = {
        instance.uuid: {name: list(instance.data.get(name, ())) for name in (EARLIER, LATER)} for instance in instances
    }
    for link in TitleLink.objects.filter(other_uuid__in=titles).order_by("instance_uuid"):
        listed = titles[link.other_uuid][LATER if link.other_is_earlier else EARLIER]
        if all(title["uuid"] != str(link.instance_uuid) for title in listed):
            listed.append({"uuid": str(link.instance_uuid)})
    every = [title for lists in titles.values() for listed in lists.values() for title in listed]
    described = _describe({title["uuid"] for title in every if title["uuid"]})
    return {
        uuid: {name: [title | described[title["uuid"]] for title in listed] for name, listed in lists.items()}
        for uuid, lists in titles.items()
    }


def _describe(uuids: set[str]) -> dict[str | None, Title]:
    """What a linking field says of each record. One that is not in the catalogue has nothing."""
    described: dict[str | None, Title] = defaultdict(dict)
    for instance in Instance.objects.filter(uuid__in=uuids):
        numbers = instance.data.get("identifiers", ())
        described[str(instance.uuid)] = {
            "title": instance.data["title"],
            "issns": [each["value"] for each in numbers if each["type"] == "ISSN"][:1],
            "isbns": [each["value"] for each in numbers if each["type"] == "ISBN"],
            "control_number": instance.hrid,
        }
    sourced = Record.objects.existing().filter(uuid__in=uuids, generated=False, record_type=BIB)
    for uuid, data in sourced.values_list("uuid", "marc"):
        described[str(uuid)] = _describe_marc(stored.decode(bytes(data)))
    return described


def _describe_marc(record: marc.Record) -> Title:
    number, agency = ((record.first(tag) or "").strip() for tag in ("001", "003"))
    return {
        "title": tidy(" ".join(record.values("245", "anp"))),
        "issns": record.values("022", "a")[:1],
        "isbns": [value.split()[0] for value in record.values("020", "a") if value.strip()],
        "control_number": f"({agency}){number}" if agency and number else number,
    }


def follow_linked_titles(changes: list[store.Change], job_id: int | None) -> None:
    """Keep 780 and 785 true when a MARC record that an instance names is written.

    The new versions belong to no job, so that an undo does not revert them: it comes through here too.
    """
    uuids = [change.uuid for change in changes if change.prepared.record_type == BIB and not change.generated]
    if uuids and TitleLink.objects.exists() and (linked := _linked_with(uuids)):
        _regenerate(linked, job_id=None)
