"""Putting instances back as they were before a load."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import Any

import orjson

from catalog import store
from catalog.instances import saving
from catalog.instances.models import Instance, LoadedInstance
from catalog.instances.schema import InstanceData
from catalog.sql import TEXTS, texts
from common.bulk import execute

RESTORED, DELETED, SKIPPED = "restored", "deleted", "skipped"


def _digest(data: dict[str, Any]) -> str:
    return hashlib.sha256(orjson.dumps(data, option=orjson.OPT_SORT_KEYS)).hexdigest()[:32]


def save_undoably(drafts: Sequence[saving.Draft], job_id: int) -> list[str]:
    """`saving.save`, noting what each changed instance held before this job first touched it."""
    store.lock_catalog()
    before = dict(Instance.objects.filter(uuid__in=[each.uuid for each in drafts]).values_list("uuid", "data"))
    outcomes = saving.save(drafts, job_id)
    changed = {
        draft.uuid: _digest(draft.data.stored())
        for draft, outcome in zip(drafts, outcomes, strict=True)
        if outcome in (saving.CREATED, saving.UPDATED)
    }
    if changed:
        earlier = (orjson.dumps(before.get(uuid, {})).decode() for uuid in changed)
        execute(
            f"""
            INSERT INTO instances_loadedinstance (job_id, uuid, before, digest)
            SELECT %s, * FROM unnest({TEXTS}::uuid[], {TEXTS}::jsonb[], {TEXTS})
            ON CONFLICT (job_id, uuid) DO UPDATE SET digest = excluded.digest
            """,
            [job_id, texts(map(str, changed)), texts(earlier), texts(changed.values())],
        )
    return outcomes


def put_back(loaded: list[LoadedInstance], job_id: int) -> Counter[str]:
    """Those that have changed since are skipped, and stay noted for another try."""
    store.lock_catalog()
    current = dict(Instance.objects.filter(uuid__in=[each.uuid for each in loaded]).values_list("uuid", "data"))
    untouched = [each for each in loaded if _digest(current[each.uuid]) == each.digest]
    drafts = [
        saving.Draft(each.uuid, InstanceData.model_validate(each.before or current[each.uuid] | {"deleted": True}))
        for each in untouched
    ]
    outcomes = saving.save(drafts, job_id)
    done = [each for each, outcome in zip(untouched, outcomes, strict=True) if outcome not in saving.REASONS]
    LoadedInstance.objects.filter(pk__in=[each.pk for each in done]).delete()
    return Counter(RESTORED if each.before else DELETED for each in done) + Counter({SKIPPED: len(loaded) - len(done)})
