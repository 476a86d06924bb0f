"""What imports add to the query language."""

from django.db.models import QuerySet

from catalog.models import Record
from catalog.search.terms import term
from imports.record_sets.jobs import named
from imports.suppliers.withdrawing import supplied_by


@term("record_set", "Record set", example="its name")
def in_record_set(record_type: str, operator: str, value: str) -> QuerySet[Record]:
    return supplied_by(named(value).pk)
