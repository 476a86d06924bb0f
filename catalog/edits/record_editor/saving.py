"""Writing what one person has done to one record."""

from django.db import transaction

from accounts import audit
from accounts.models import User
from catalog import linking, store
from catalog.diffs import diff_records
from catalog.edits.local import OPERATIONS, stamped
from catalog.edits.record_editor.merging import retired
from catalog.marc import record as marc
from catalog.marc import stored
from catalog.marc.errors import RecordError
from catalog.models import Record
from catalog.store.preparation import prepare
from common.errors import InputError


class Conflict(InputError):
    def __init__(self, record: Record) -> None:
        super().__init__(f"Someone changed “{record}” after you opened it, so nothing was saved.")


def content_of(record: Record) -> marc.Record:
    return stored.decode(stored.remove_identifiers(bytes(record.marc)))


def why_not_editable(record: Record) -> str:
    if record.undone:
        return "The import that created this record was undone."
    return linking.GENERATED if record.generated else ""


@transaction.atomic
def create(content: marc.Record, user: User) -> Record:
    store.lock_for_page()
    store.write([change := store.Change(prepare(stamped(content), store.current_plan()))], job_id=None)
    record = Record.objects.get(id=change.record_id)
    audit.record(user, f"Created record {record.id}", record)
    return record


@transaction.atomic
def update(record: Record, content: marc.Record, user: User, done: str = "Edited") -> bool:
    """Whether that changed it. It raises `Conflict` unless `record` is still the current version."""
    store.lock_for_page()
    if not Record.objects.filter(id=record.id, version=record.version).exists():
        raise Conflict(record)
    if reason := why_not_editable(record):
        raise InputError(reason)
    if not (changes := diff_records(content_of(record), content)):
        return False
    prepared = prepare(stamped(content), store.current_plan(), record_type=record.record_type)
    store.write([store.Change(prepared, record.id)], job_id=None)
    tags = ", ".join(dict.fromkeys(change.tag for change in changes))
    audit.record(user, f"{done} record {record.id}", record, [f"version {record.version + 1} changes {tags}"])
    return True


def operate(record: Record, operation: str, user: User) -> None:
    try:
        update(record, OPERATIONS[operation].apply(content_of(record)), user, OPERATIONS[operation].done)
    except RecordError as error:
        raise InputError(str(error)) from None


@transaction.atomic
def merge(kept: Record, content: marc.Record, duplicate: Record, user: User) -> None:
    update(kept, content, user, f"Merged record {duplicate.id} into")
    update(duplicate, retired(content_of(duplicate)), user, f"Deleted, as a duplicate of record {kept.id},")
