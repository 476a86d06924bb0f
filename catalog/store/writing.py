"""Writing records in batches, under one lock, with their indexes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db import transaction
from msgspec.structs import replace

from catalog.marc import stored
from catalog.marc.record import Record
from catalog.models import KeyIndex
from catalog.store import lookups, rows
from catalog.store.batch import BatchWriter, Change
from catalog.store.locking import lock_catalog
from catalog.store.preparation import (
    CHUNK_SIZE,
    Plan,
    Prepared,
    bare_digest,
    prepare,
    prepare_all,
    prepare_for_removal,
)
from common.bulk import batched, using_indexes

WORD_INDEX = "catalog_searchentry_words"
_NO_ROWS = bytes(4 * rows.CHECKSUM_SIZE)


@dataclass(frozen=True)
class Extension:
    """Work that another app needs done whenever records are written, in the same transaction."""

    name: str
    # Takes the last change of each record that changed, and the job's id.
    write: Callable[[list[Change], int | None], None]
    # A module-level function. Its result for each record becomes `prepared.extras[name]`, and is sent as MessagePack.
    prepare: Callable[[Sequence[tuple[Prepared, Record]]], Iterable[Any]] | None = None


_extensions: dict[str, Extension] = {}


def register(extension: Extension) -> None:
    _extensions[extension.name] = extension


def current_plan() -> Plan:
    return Plan(
        tuple((index.record_type, index.spec) for index in KeyIndex.objects.order_by("id")),
        tuple((name, each.prepare) for name, each in sorted(_extensions.items()) if each.prepare),
    )


def write(changes: Sequence[Change], job_id: int | None) -> None:
    """Apply changes in their order, and fill in what became of each."""
    if not changes:
        return
    with using_indexes():
        lock_catalog()
        plan = current_plan()
        signature = plan.signature
        for change in changes:
            if change.prepared.plan_signature != signature:
                _prepare_again(change, plan)
            if change.undone:
                change.prepared = replace(change.prepared, keys=[], filed_keys=[], entry_rows=b"", checksums=_NO_ROWS)
        if written := BatchWriter(job_id, plan).apply(changes):
            for extension in _extensions.values():
                extension.write(written, job_id)


def _prepare_again(change: Change, plan: Plan) -> None:
    """A match index was added after this record was prepared."""
    old = change.prepared
    change.prepared = prepare(stored.decode(old.data), plan, old.data, old.record_type)
    change.prepared.uuid, change.prepared.source_uuid = old.uuid, old.source_uuid
    change.prepared.extras = old.extras | change.prepared.extras


def prepare_stored(sources: Sequence[tuple[str, bytes]], plan: Plan) -> list[Prepared]:
    """Takes the type and stored form of records that are in the catalogue, and so keep their UUIDs."""
    prepared = []
    for record_type, group in groupby(sources, itemgetter(0)):
        for some in batched((stored.remove_identifiers(data) for _, data in group), CHUNK_SIZE):
            prepared += prepare_all(
                [(stored.decode(each), each, bare_digest(each)) for each in some], plan, record_type
            )
    return prepared


def reversions(versions: Mapping[int, int], plan: Plan) -> list[Change]:
    """Changes that give records the content of earlier versions; 0 undoes a creation. This needs no lock."""
    earlier = lookups.versions([pair for pair in versions.items() if pair[1]])
    prepared = prepare_stored([(each.record_type, each.marc) for each in earlier.values()], plan)
    changes = [
        Change(new, record_id, each.generated, each.undone)
        for new, ((record_id, _), each) in zip(prepared, earlier.items(), strict=True)
    ]
    created = [record_id for record_id in versions if not versions[record_id]]
    summaries = lookups.summaries(created)
    for record_id, data in lookups.contents(created).items():
        record_type, label = summaries[record_id].record_type, summaries[record_id].label
        changes.append(Change(prepare_for_removal(data, record_type, label, plan), record_id, undone=True))
    return changes


@transaction.atomic(savepoint=False)
def revert(versions: Mapping[int, int], job_id: int | None) -> None:
    """Write those `reversions`, each as a new version."""
    lock_catalog()
    write(reversions(versions, current_plan()), job_id)
