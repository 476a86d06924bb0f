"""The one path by which records are written: in batches, under one lock, with their indexes.

    change = Change(prepare(record, current_plan()))
    write([change], job.id)
    write([Change(prepare(corrected, current_plan()), change.record_id)], job.id)

To delete a record, write it with leader/05 `d` (`preparation.as_deleted`).
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from django.db import connection, transaction
from msgspec.structs import replace

from catalog import lookups, rows
from catalog.batch import Batch, Change
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.models import KeyIndex
from catalog.preparation import CHUNK_SIZE, Plan, Prepared, content_digest, prepare, prepare_all, prepare_for_removal
from common.bulk import batched, execute, using_indexes

__all__ = ["Change", "Extension", "current_plan", "lock_catalog", "register", "revert", "write"]

_LOCK = int.from_bytes(b"catalog")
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


def lock_catalog() -> None:
    """Keep other writers out until this transaction ends. Take it before matching, too."""
    if not connection.in_atomic_block:
        raise RuntimeError("The catalogue can only be locked inside a transaction.")
    execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])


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
        if written := Batch(job_id, plan).apply(changes):
            for extension in _extensions.values():
                extension.write(written, job_id)


def _prepare_again(change: Change, plan: Plan) -> None:
    """A match index was added after this record was prepared."""
    old = change.prepared
    change.prepared = prepare(stored.decode(old.data), plan, old.data)
    change.prepared.uuid, change.prepared.source_uuid = old.uuid, old.source_uuid
    change.prepared.extras = old.extras | change.prepared.extras


def reversions(versions: Mapping[int, int], plan: Plan) -> list[Change]:
    """Changes that give records the content of earlier versions. Versions never alter, so this needs no lock."""
    earlier = lookups.versions([pair for pair in versions.items() if pair[1]])
    sources = ((stored.decode(data), data, content_digest(data)) for data, _, _ in earlier.values())
    prepared = chain.from_iterable(prepare_all(some, plan) for some in batched(sources, CHUNK_SIZE))
    return [
        Change(each, record_id, generated, undone)
        for each, ((record_id, _), (_, undone, generated)) in zip(prepared, earlier.items(), strict=True)
    ]


def revert(versions: Mapping[int, int], job_id: int | None) -> list[Change]:
    """Give each record, as a new version, the content of an earlier one; 0 undoes its creation."""
    with transaction.atomic(savepoint=False):
        lock_catalog()
        plan = current_plan()
        changes = reversions(versions, plan)
        created = [record_id for record_id in versions if not versions[record_id]]
        summaries = lookups.summaries(created)
        changes += [
            Change(prepare_for_removal(data, summaries[record_id].label, plan), record_id, undone=True)
            for record_id, data in lookups.contents(created).items()
        ]
        write(changes, job_id)
    return changes
