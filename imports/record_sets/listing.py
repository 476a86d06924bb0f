"""What the pages and the API say of a set."""

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from catalog.models import Record
from imports.models import RecordSet, Supply
from imports.record_sets.loading import exclusive_key
from jobs.filters import listed_jobs
from jobs.models import Job


def with_sizes() -> QuerySet[RecordSet]:
    is_live = Exists(Record.objects.live().filter(id=OuterRef("record_id")))
    supplies = Supply.objects.filter(is_live, record_set=OuterRef("pk"), is_current=True, live=True)
    size = Subquery(supplies.values("record_set").annotate(size=Count("record_id", distinct=True)).values("size"))
    return RecordSet.objects.select_related("package").annotate(size=Coalesce(size, 0))


def loads_of(record_set: RecordSet) -> QuerySet[Job]:
    """Its imports and withdrawals, newest first."""
    jobs = listed_jobs().filter(kind__in=("import_marc", "withdraw_record_set"))
    return jobs.filter(exclusive_key=exclusive_key(record_set.name)).order_by("-pk")


def last_change_of(record_set: RecordSet) -> Job | None:
    changed = Q(counts__has_any_keys=["created", "updated", "deleted"])
    return loads_of(record_set).filter(changed).order_by("-queued_at").first()
