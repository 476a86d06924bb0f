"""What the library's own edits have in common, whether of one record or of many."""

from collections.abc import Callable
from typing import NamedTuple

from django.utils import timezone

from catalog.keys import BIB
from catalog.marc.errors import RecordError
from catalog.marc.placing import put
from catalog.marc.record import Record
from catalog.marc.suppression import with_suppression
from catalog.store.preparation import as_deleted, is_deleted, record_type_of


def stamped(record: Record) -> Record:
    """With the present time, in UTC, in its 005."""
    now, fields = timezone.now(), list(record.fields)
    put(fields, ("005", f"{now:%Y%m%d%H%M%S}.{now.microsecond // 100_000}"))
    return Record(record.leader, fields)


def _deleted(record: Record) -> Record:
    return record if is_deleted(record) else as_deleted(record)


def _restored(record: Record) -> Record:
    return Record(f"{record.leader[:5]}c{record.leader[6:]}", record.fields) if is_deleted(record) else record


def _suppressed(record: Record) -> Record:
    if record_type_of(record) != BIB:
        raise RecordError("Only a bib can be suppressed.")
    return with_suppression(record, True)


class Operation(NamedTuple):
    label: str
    done: str
    apply: Callable[[Record], Record]


OPERATIONS = {
    "suppress": Operation("Suppress from discovery", "Suppressed", _suppressed),
    "unsuppress": Operation("Stop suppressing", "Stopped suppressing", lambda record: with_suppression(record, False)),
    "delete": Operation("Delete", "Deleted", _deleted),
    "restore": Operation("Restore", "Restored", _restored),
}
