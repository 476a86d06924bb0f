"""A record's versions, and going back to one."""

from itertools import pairwise
from typing import NamedTuple

from django.db import transaction

from accounts import audit
from accounts.models import User
from catalog import store
from catalog.diffs import FieldChange, diff_records
from catalog.models import Content, Record, RecordVersion
from common.errors import InputError
from jobs.models import Job


class Step(NamedTuple):
    """A version, and how it came about."""

    content: Content
    action: str
    diff: list[FieldChange]
    # None when a person made it, or when the job has been purged.
    job: Job | None


def version_of(record: Record, number: int) -> Content | None:
    if number == record.version:
        return record
    return RecordVersion.objects.filter(record_id=record.id, version=number).first()


def steps(record: Record, newest: int, count: int) -> list[Step]:
    """Versions from `newest` backwards."""
    older = RecordVersion.objects.filter(record_id=record.id, version__range=(newest - count, newest))
    versions: list[Content] = [record] if newest >= record.version else []
    versions += older.order_by("-version")
    jobs = Job.objects.in_bulk({version.job_id for version in versions if version.job_id})
    return [
        Step(
            version,
            _action(previous, version),
            diff_records(previous.parsed(), version.parsed()) if previous else [],
            jobs.get(version.job_id),
        )
        for version, previous in list(pairwise([*versions, None]))[:count]
        if version
    ]


def _action(previous: Content | None, version: Content) -> str:
    if version.undone:
        return "Creation undone"
    if previous is None or previous.undone:
        return "Created"
    if version.deleted != previous.deleted:
        return "Deleted" if version.deleted else "Brought back"
    return "Updated"


@transaction.atomic
def restore(record: Record, number: int, user: User, seen_version: int | None = None) -> None:
    """Make an earlier version's content the next version, unless the record changed since it was seen."""
    store.lock_catalog()
    record.refresh_from_db()
    earlier = version_of(record, number)
    if earlier is None or earlier.undone:
        raise InputError(f"This record has no version {number} to restore.")
    if record.generated and earlier.generated:
        raise InputError("This record is generated from an instance. Edit the instance instead.")
    if seen_version not in (None, record.version):
        raise InputError("The record has changed since you opened it. Look at its versions again.")
    store.revert({record.id: number}, job_id=None)
    audit.record(user, f"Restored version {number} of record {record.id}", record)
    record.refresh_from_db()
