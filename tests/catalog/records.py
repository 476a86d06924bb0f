"""Small MARC records for tests, written as cataloguers write them."""

from catalog import store
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.store.preparation import prepare


def _record(leader, lines):
    return Record(leader, [(line[:3], line[4:].replace("$", "\x1f")) for line in lines])


def bib(*lines, status="n"):
    """bib("001 42", "245 10$aEmma")"""
    return _record(f"00000{status}am a2200000   4500", lines)


def authority(*lines, status="n"):
    return _record(f"00000{status}z  a2200000n  4500", lines)


def change(record, target=None):
    return store.Change(prepare(record, store.current_plan()), target)


def create(*records, job_id=None):
    """Store new records, and return their ids."""
    changes = [change(record) for record in records]
    store.write(changes, job_id)
    return [each.record_id for each in changes]


def update(record_id, record, job_id=None):
    changes = [change(record, record_id)]
    store.write(changes, job_id)
    return changes[0]


def lines_of(record):
    """The fields of a record, or of stored bytes, without 999 ff."""
    record = record if isinstance(record, Record) else stored.decode(bytes(record))
    fields = [field for field in record.fields if not stored.is_identifiers(field)]
    return [f"{tag} {content}".replace("\x1f", "$") for tag, content in fields]
