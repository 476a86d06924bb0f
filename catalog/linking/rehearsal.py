"""A dry run learns which headings would change by really writing its authorities, then rolling back."""

from collections.abc import Sequence
from itertools import chain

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
from catalog.sql import NUMBERS, fetch, numbers
from common import bulk

BATCH_SIZE = 1000
_COLUMNS = {
    "job_id": "int8",
    "record_id": "int8",
    "marc": "bytea",
    "keys": "text[]",
    "is_cause": "bool",
    "awaits": "text[]",
}


def rehearse(job_id: int, authorities: Sequence[tuple[int | None, Prepared]]) -> None:
    """Keep a batch's authorities, each given with the id of the record that it would replace."""
    if not authorities or not Heading.objects.exists():
        return
    statement = f"SELECT DISTINCT authority_id FROM linking_heading WHERE authority_id = ANY({NUMBERS})"
    linked = [key for (key,) in fetch(statement, numbers(record_id for record_id, _ in authorities if record_id))]
    current = {key: authority_facts(stored.decode(data))[0] for key, data in lookups.contents(linked).items()}
    absorbing = CANCELLED_LCCN.key(AUTHORITY, "")
    rows = []
    for record_id, prepared in authorities:
        new = prepared.extras[NAME][0]
        old = current.get(record_id or 0, new)
        # A record with the old heading contests the link, and so does a successor that the delete names.
        awaits = [heading_key(*old), heading_key(*new)] if old != new else None
        if awaits and prepared.deleted:
            awaits = [awaits[0], *chain(*successor_keys(stored.decode(prepared.data)))]
        is_cause = bool(awaits) or any(key.startswith(absorbing) for key in prepared.keys)
        rows.append((job_id, record_id, prepared.data, [*prepared.keys, heading_key(*new)], is_cause, awaits))
    bulk.copy_rows("linking_rehearsed", _COLUMNS, rows)


def _relevant(job_id: int) -> list[int]:
    """The kept authorities that could alter a bib, wherever in the file they and their predecessors are."""
    statement = f"""
        WITH awaited (key) AS (
            SELECT unnest(awaits) FROM linking_rehearsed WHERE job_id = %(job)s
            UNION SELECT cue.key FROM linking_heading JOIN linking_cue AS cue ON heading_id = id
            WHERE state IN ({numbers(GONE)}) AND NOT dormant
        )
        SELECT id FROM linking_rehearsed WHERE job_id = %(job)s AND is_cause
        UNION SELECT id FROM linking_rehearsed, unnest(keys) AS key JOIN awaited USING (key) WHERE job_id = %(job)s
        ORDER BY id
    """
    bulk.execute("ANALYZE (SKIP_LOCKED) linking_rehearsed (job_id)")
    return [key for (key,) in bulk.fetch(statement, {"job": job_id})]


@transaction.atomic
def play_rehearsal(job_id: int) -> None:
    """Leave the due headings that the real import would."""
    kept = Rehearsed.objects.filter(job_id=job_id)
    if not kept.exists():
        return
    relevant = _relevant(job_id)
    store.lock_catalog()
    with transaction.atomic():
        plan = store.current_plan()
        for ids in bulk.batched(relevant, BATCH_SIZE):
            rows = kept.filter(id__in=ids).order_by("id").values_list("marc", "record_id")
            store.write([store.Change(prepare(stored.decode(bytes(marc)), plan), to) for marc, to in rows], job_id)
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
