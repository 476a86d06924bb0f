"""What the pages and the API say of a set."""

from collections.abc import Mapping
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery

from catalog.models import Record
from common.bulk import using_indexes
from common.paging import Page, Total, paginate
from imports.models import RecordSet
from imports.record_sets.loading import exclusive_key
from jobs.filters import listed_jobs
from jobs.models import Job


def record_sets() -> QuerySet[RecordSet]:
    return RecordSet.objects.select_related("package")


@using_indexes()
def page_of_members(record_set: RecordSet, query: Mapping[str, Any]) -> Page[Record]:
    """It walks the set's own index. Given a join, the planner may walk the whole catalogue."""
    is_deleted = Subquery(Record.objects.filter(id=OuterRef("record_id")).values("deleted"))
    supplies = record_set.supplies.alias(deleted=is_deleted).filter(is_current=True, live=True, deleted=False)
    ids = supplies.values("record_id").distinct()
    page = paginate(ids if record_set.size else ids.none(), ["record_id"], query)
    records = Record.objects.filter(id__in=[row["record_id"] for row in page]).only("label", "record_type", "saved_at")
    return Page(list(records.order_by("id")), page.before, page.after, lambda: Total(record_set.size))


def loads_of(record_set: RecordSet) -> QuerySet[Job]:
    """Its imports and withdrawals, newest first."""
    jobs = listed_jobs().filter(kind__in=("import_marc", "withdraw_record_set"))
    return jobs.filter(exclusive_key=exclusive_key(record_set.name)).order_by("-pk")


def last_change_of(record_set: RecordSet) -> Job | None:
    changed = Q(counts__has_any_keys=["created", "updated", "deleted"])
    return loads_of(record_set).filter(changed).order_by("-queued_at").first()
