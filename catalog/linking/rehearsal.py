"""A dry run learns which headings would change by really writing its authorities, then rolling back."""

from collections.abc import Sequence

from django.db import transaction

from catalog import lookups, store
from catalog.headings import heading_key
from catalog.keys import AUTHORITY, CANCELLED_LCCN
from catalog.linking.authorities import successor_keys
from catalog.linking.models import DueHeading, Heading, Rehearsed
from catalog.linking.states import GONE
from catalog.linking.watching import NAME, authority_facts
from catalog.marc import stored
from catalog.preparation import Prepared, prepare
from catalog.sql import TEXTS, fetch, numbers, texts

BATCH_SIZE = 1000


def rehearse(job_id: int, authorities: Sequence[tuple[int | None, Prepared]]) -> None:
    """Keep those of a batch that could alter a bib, each given with the id of the record that it would replace.

    They are the linked ones whose heading changes, and any that could succeed a deleted one.
    """
    if not authorities or not Heading.objects.exists():
        return
    ids = [record_id for record_id, _ in authorities if record_id]
    linked = Heading.objects.filter(authority_id__in=ids).values_list("authority_id", flat=True).distinct()
    current = {
        key: authority_facts(stored.decode(data))[0] for key, data in lookups.contents(filter(None, linked)).items()
    }
    awaits = {
        record_id: [key for keys in successor_keys(stored.decode(prepared.data)) for key in keys]
        for record_id, prepared in authorities
        if record_id in current and prepared.deleted
    }
    keys = [[*prepared.keys, heading_key(*prepared.extras[NAME][0])] for _, prepared in authorities]
    awaited = _awaited(job_id, [key for each in keys for key in each]).union(*awaits.values())
    absorbing = CANCELLED_LCCN.key(AUTHORITY, "")
    Rehearsed.objects.bulk_create(
        Rehearsed(job_id=job_id, record_id=record_id, marc=prepared.data, awaits=awaits.get(record_id or 0))
        for (record_id, prepared), its_keys in zip(authorities, keys, strict=True)
        if (record_id in current and current[record_id] != prepared.extras[NAME][0])
        or any(key in awaited or key.startswith(absorbing) for key in its_keys)
    )


def _awaited(job_id: int, keys: list[str]) -> set[str]:
    """The keys that successors would have, of records that are deleted already or earlier in this file."""
    statement = f"""
        SELECT key FROM linking_cue
        WHERE key = ANY({TEXTS}) AND (SELECT state FROM linking_heading WHERE id = heading_id) IN ({numbers(GONE)})
        UNION ALL SELECT unnest(awaits) FROM linking_rehearsed WHERE job_id = %s
    """
    return {key for (key,) in fetch(statement, texts(keys), job_id)}


@transaction.atomic
def play_rehearsal(job_id: int) -> None:
    """Leave the due headings that the real import would."""
    kept = Rehearsed.objects.filter(job_id=job_id).order_by("id")
    if not kept.exists():
        return
    store.lock_catalog()
    with transaction.atomic():
        plan, after = store.current_plan(), 0
        while batch := list(kept.filter(id__gt=after)[:BATCH_SIZE]):
            records = [(stored.decode(bytes(row.marc)), row.record_id) for row in batch]
            store.write([store.Change(prepare(record, plan), target) for record, target in records], job_id)
            after = batch[-1].pk
        due = list(DueHeading.objects.filter(job_id=job_id).values_list("heading_id", "cause_id", "target"))
        transaction.set_rollback(True)
    kept.delete()
    DueHeading.objects.bulk_create(
        (
            DueHeading(job_id=job_id, is_rehearsal=True, heading_id=key, cause_id=cause, target=to)
            for key, cause, to in due
        ),
        batch_size=BATCH_SIZE,
    )
