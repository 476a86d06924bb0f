"""A record's versions, and going back to one."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import NamedTuple

from django.db import transaction
from django.shortcuts import get_object_or_404

from accounts import audit
from accounts.models import User
from catalog import store
from catalog.diffs import FieldChange, diff_records
from catalog.models import Content, Record, RecordVersion
from common.errors import InputError
from common.paging import Page, Total
from jobs.models import Job

PRUNED = "That version has been pruned, so its content is no longer kept."


class Step(NamedTuple):
    """A version, and how it came about."""

    content: Content
    action: str
    diff: list[FieldChange]
    # None when a person made it, or when the job has been purged.
    job: Job | None
    is_restorable: bool
    follows_pruned: bool


def version_or_404(record: Record, number: int | None) -> Content:
    if number in (None, record.version):
        return record
    if (found := get_object_or_404(RecordVersion, record_id=record.id, version=number)).is_pruned:
        raise InputError(PRUNED)
    return found


def page(record: Record, query: Mapping[str, str], size: int) -> Page[Step]:
    """Versions, newest first. A cursor is the number of a page's first version."""
    cursor = query.get("before") or query.get("after") or str(record.version)
    if not (cursor.isdecimal() and len(cursor) < 10 and 1 <= int(cursor) <= record.version):
        raise InputError("That page link is damaged. Start again from the first page.")
    newest = int(cursor)
    older = RecordVersion.objects.filter(record_id=record.id, version__range=(newest - size, newest))
    versions: list[Content] = [record] if newest == record.version else []
    versions += older.filter(version__lt=record.version).order_by("-version")
    jobs = Job.objects.in_bulk({version.job_id for version in versions if version.job_id})
    steps = [
        Step(
            version,
            _action(previous, version),
            _changes(previous, version),
            jobs.get(version.job_id),
            not why_not_restorable(record, version),
            bool(previous and previous.is_pruned),
        )
        for version, previous in zip_longest(versions[:size], versions[1:])
    ]
    return Page(
        steps,
        before=str(min(newest + size, record.version)) if newest < record.version else None,
        after=str(newest - size) if newest > size else None,
        counter=lambda: Total(record.version),
    )


def _changes(previous: Content | None, version: Content) -> list[FieldChange]:
    if previous is None or previous.is_pruned or version.is_pruned:
        return []
    return diff_records(previous.parsed(), version.parsed())


def _action(previous: Content | None, version: Content) -> str:
    if version.undone:
        return "Creation undone"
    if previous is None or previous.undone:
        return "Created"
    if version.deleted != previous.deleted:
        return "Deleted" if version.deleted else "Brought back"
    return "Updated"


def why_not_restorable(record: Record, earlier: Content) -> str:
    if earlier.is_pruned:
        return PRUNED
    if earlier.undone:
        return "That version only marks an undone import."
    if bytes(earlier.digest) == bytes(record.digest) and not record.undone:
        return "The record already has that content."
    if record.generated and earlier.generated:
        return "This bib’s MARC is generated. Use Edit description instead."
    return ""


@transaction.atomic
def restore(record: Record, number: int, user: User, seen_version: int | None = None) -> None:
    """Make an earlier version's content the next version, unless the record changed since it was seen."""
    store.lock_for_page()
    record.refresh_from_db()
    if reason := why_not_restorable(record, version_or_404(record, number)):
        raise InputError(reason)
    if seen_version not in (None, record.version):
        raise InputError("The record has changed since you opened it. Look at its versions again.")
    store.revert({record.id: number}, job_id=None)
    audit.record(user, f"Restored version {number} of record {record.id}", record)
    record.refresh_from_db()
