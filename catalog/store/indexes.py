"""Building the match keys of a spec that no profile has needed before."""

from collections.abc import Callable
from dataclasses import asdict

from django.db import transaction
from django.db.models import Max

from catalog.keys import STOCK_SPECS, KeySpec
from catalog.marc import stored
from catalog.models import KeyIndex, Record
from catalog.sql import NUMBERS, TEXTS, numbers, texts
from catalog.store.locking import lock_catalog
from catalog.store.lookups import end_of_batch
from common.bulk import execute, fetch

BATCH_SIZE = 2000


def is_indexed(record_type: str, spec: KeySpec) -> bool:
    return (
        spec.indexed_as in STOCK_SPECS[record_type]
        or KeyIndex.objects.filter(record_type=record_type, definition=asdict(spec), ready=True).exists()
    )


def ensure_index(record_type: str, spec: KeySpec, progress: Callable[[int, int], None] | None = None) -> None:
    """Return once every record has its keys. Any number of callers may share or resume the work.

    Each batch commits by itself, and `progress` is then told the ids done and their total.
    """
    if is_indexed(record_type, spec):
        return
    with transaction.atomic():
        # Every write that commits after this one makes the new keys itself.
        lock_catalog()
        index, _ = KeyIndex.objects.get_or_create(record_type=record_type, definition=asdict(spec))
        last_id = Record.objects.aggregate(last=Max("id", default=0))["last"]
    while not index.ready:
        with transaction.atomic():
            lock_catalog()
            index.refresh_from_db()
            after, index.built_to = index.built_to, end_of_batch(index.built_to, BATCH_SIZE)
            _add_keys(record_type, spec, after, index.built_to)
            index.ready = index.built_to >= last_id
            index.save()
        if progress:
            progress(min(index.built_to, last_id), last_id)


def _add_keys(record_type: str, spec: KeySpec, after_id: int, last_id: int) -> None:
    statement = "SELECT id, marc FROM catalog_record WHERE id > %s AND id <= %s AND record_type = %s AND NOT undone"
    rows = fetch(statement, [after_id, last_id, record_type], indexed=True)
    pairs = [
        (spec.key(record_type, value), record_id)
        for record_id, data in rows
        for value in spec.values(stored.decode(stored.remove_identifiers(data)))
    ]
    execute(
        f"""
        INSERT INTO catalog_matchkey (key, record_id)
        SELECT * FROM unnest({TEXTS}, {NUMBERS}) ON CONFLICT DO NOTHING
        """,
        (texts(key for key, _ in pairs), numbers(record_id for _, record_id in pairs)),
    )
