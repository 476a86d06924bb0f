"""A dry run learns which headings would change by really writing its records, batch by batch, then rolling back."""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import chain

from django.db import transaction
from django.db.models import Count, Q, QuerySet

from catalog import store
from catalog.headings import heading_key
from catalog.keys import AUTHORITY, CANCELLED_LCCN
from catalog.linking.corrections.propagation import complete_for_own_bibs
from catalog.linking.headings import headings_of, taken_apart
from catalog.linking.headings.identifiers import cancelled, keys_for
from catalog.linking.links.authorities import successor_keys
from catalog.linking.links.store_extension import authority_facts, facts_of
from catalog.linking.links.usage import left_for_review
from catalog.linking.models import DueHeading, Rehearsed
from catalog.linking.states import GONE
from catalog.marc import stored
from catalog.sql import NUMBERS, numbers
from catalog.store import lookups
from catalog.store.preparation import Prepared, prepare
from common import bulk
from common.bulk import fetch

BATCH_SIZE = 1000
# The keys of so many changing authorities fit in memory.
MOST_CHANGES_SIFTED = 50_000
_COLUMNS = {
    "job_id": "int8",
    "record_id": "int8",
    "marc": "bytea",
    "keys": "text[]",
    "is_cause": "bool",
    "awaits": "text[]",
    "bib_ids": "int8[]",
}
# The stored forms of some of the dry run's bibs, by id.
Drafts = Callable[[Collection[int]], Mapping[int, bytes]]


def rehearse(job_id: int, records: Mapping[int, Prepared]) -> None:
    """Keep what a batch would write, by record id. Those of new records are negative."""
    authorities = {key: each for key, each in records.items() if each.record_type == AUTHORITY}
    updated = [key for key in authorities if key > 0]
    statement = f"SELECT DISTINCT authority_id FROM linking_heading WHERE authority_id = ANY({NUMBERS})"
    linked = {key for (key,) in fetch(statement, [numbers(updated)], indexed=True)}
    current = {key: authority_facts(stored.decode(data))[0] for key, data in lookups.contents(updated).items()}
    absorbing = CANCELLED_LCCN.key(AUTHORITY, "")
    rows: list[tuple[object, ...]] = []
    for record_id, prepared in authorities.items():
        new = facts_of(prepared)[0]
        old = current.get(record_id, new)
        # A record with the old heading contests the link, and so does a successor that the delete names.
        awaits = [heading_key(*old), heading_key(*new)] if old != new else None
        if awaits and prepared.deleted:
            awaits = [awaits[0], *chain(*successor_keys(stored.decode(prepared.data)))]
        is_cause = bool(awaits and record_id in linked) or any(key.startswith(absorbing) for key in prepared.keys)
        rows.append((job_id, record_id, prepared.data, [*prepared.keys, heading_key(*new)], is_cause, awaits, None))
    rows.append((job_id, None, b"", [], False, None, [key for key in records if key not in authorities]))
    bulk.copy_rows("linking_rehearsed", _COLUMNS, rows)


@transaction.atomic
def play_rehearsal(job_id: int, drafts: Drafts, write_identifiers: bool, then: Callable[[], None] | None) -> int:
    """Leave the due headings that the real import would, and return how many it would leave for review.

    Writing holds up other imports, so only the records that can make a difference are written.
    `then` may make more headings due once they are. Any record could matter to it, so all are written.
    """
    kept = Rehearsed.objects.filter(job_id=job_id)
    bulk.execute("ANALYZE (SKIP_LOCKED) linking_rehearsed (job_id)")
    authorities = kept.filter(bib_ids=None)
    counted = authorities.values("record_id").annotate(times=Count("id"))
    repeated = set(counted.filter(times__gt=1).values_list("record_id", flat=True))
    changing = authorities.filter(Q(awaits__isnull=False) | Q(record_id__in=repeated))
    is_mixed = kept.filter(bib_ids__len__gt=0).exists() and authorities.exists()
    # Any of the file's bibs may gain the $0 of any of its authorities.
    if then or (is_mixed and (write_identifiers or changing[MOST_CHANGES_SIFTED:].exists())):
        played, bib_ids = kept, None
    else:
        bib_ids, keys = _bibs_concerned(kept, changing, drafts) if is_mixed else (set(), set())
        if not ((relevant := _relevant(job_id, keys)) or repeated):
            return 0
        played = kept.filter(Q(id__in=relevant) | Q(record_id__in=repeated) | Q(record_id=None))
    with transaction.atomic():
        store.lock_catalog()  # Rolling back releases it.
        plan = store.current_plan()
        created: dict[int, int] = {}
        for batch in _batches(played, drafts, bib_ids):
            changes = {
                key: store.Change(prepare(stored.decode(marc), plan, marc), key if key > 0 else created.get(key))
                for key, marc in batch.items()
            }
            store.write(list(changes.values()), job_id)
            created |= {key: changes[key].record_id for key in changes.keys() & repeated}
        if then:
            then()
        if is_mixed:
            complete_for_own_bibs(job_id, write_identifiers)
        due = list(DueHeading.objects.filter(job_id=job_id).values_list("heading_id", "cause_id", "target"))
        to_review = left_for_review(job_id)
        transaction.set_rollback(True)
    kept.delete()
    DueHeading.objects.bulk_create(
        (
            DueHeading(job_id=job_id, is_rehearsal=True, heading_id=key, cause_id=cause, target=to)
            for key, cause, to in due
        ),
        batch_size=BATCH_SIZE,
    )
    return to_review


def _bibs_concerned(
    kept: QuerySet[Rehearsed], changing: QuerySet[Rehearsed], drafts: Drafts
) -> tuple[set[int], set[str]]:
    """The file's bibs that have or had a heading near a changing authority, and the keys that those headings seek."""
    near: set[str] = set()
    for keys, awaits in changing.values_list("keys", "awaits").iterator(BATCH_SIZE):
        near.update(keys, awaits or ())
    bib_ids: set[int] = set()
    sought: set[str] = set()
    for ids in kept.filter(bib_ids__len__gt=0).values_list("bib_ids", flat=True).iterator(1) if near else ():
        for bib_id, marc in chain(drafts(ids or ()).items(), lookups.contents(ids or ()).items()):
            for heading in taken_apart(headings_of(stored.decode(marc)).values()):
                numbered = [key for value in heading.identifiers for key in keys_for(value)]
                if not near.isdisjoint(keys := [*heading.keys, *numbered, *cancelled(numbered)]):
                    bib_ids.add(bib_id)
                    sought.update(keys)
    return bib_ids, sought


def _relevant(job_id: int, sought: set[str]) -> list[int]:
    """The kept authorities that could alter a bib, wherever in the file they and their predecessors are."""
    statement = f"""
        WITH sought (key) AS (SELECT unnest(%(sought)s::text[])),
        causes AS (
            SELECT id, awaits FROM linking_rehearsed WHERE job_id = %(job)s AND is_cause
            UNION SELECT id, awaits FROM linking_rehearsed, unnest(awaits || keys) AS key JOIN sought USING (key)
            WHERE job_id = %(job)s AND EXISTS (TABLE sought)
        ),
        awaited (key) AS (
            SELECT unnest(awaits) FROM causes
            UNION SELECT cue.key FROM linking_heading JOIN linking_cue AS cue ON heading_id = id
            WHERE state IN ({numbers(GONE)}) AND NOT dormant
        )
        SELECT id FROM causes
        UNION SELECT id FROM linking_rehearsed, unnest(keys || awaits[:1]) AS key JOIN awaited USING (key)
        WHERE job_id = %(job)s
    """
    return [key for (key,) in bulk.fetch(statement, {"job": job_id, "sought": [*sought]})]


def _batches(rows: QuerySet[Rehearsed], drafts: Drafts, bib_ids: set[int] | None) -> Iterator[dict[int, bytes]]:
    """With those of their bibs that are among `bib_ids`, or with all."""
    batch: dict[int, bytes] = {}
    for row in rows.order_by("id").only("record_id", "marc", "bib_ids").iterator(BATCH_SIZE):
        if row.record_id:
            batch[row.record_id] = bytes(row.marc)
        elif row.bib_ids is not None:
            yield batch | dict(drafts([each for each in row.bib_ids if bib_ids is None or each in bib_ids]))
            batch = {}
