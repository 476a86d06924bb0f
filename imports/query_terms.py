"""What imports add to the query language."""

from django.db.models import F, QuerySet

from catalog.models import Record
from catalog.search.groups import GROUPINGS, Grouping
from catalog.search.terms import term
from imports.models import RecordSet, Supply
from imports.record_sets.jobs import named
from imports.suppliers.withdrawing import supplied_by


@term("record_set", "Record set", example="its name")
def in_record_set(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    return supplied_by(named(value).pk)


GROUPINGS["record-set"] = Grouping(
    names=lambda: dict(RecordSet.objects.values_list("pk", "name")),
    members=lambda: Supply.objects.filter(record_set__isnull=False, is_current=True, live=True).annotate(
        group=F("record_set")
    ),
    topic="supplied records",
)
