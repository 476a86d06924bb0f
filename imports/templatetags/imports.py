"""The data for the panels that this app puts on other apps' pages."""

from typing import Any

from django import template

from catalog.marc.mrk import field_line
from catalog.models import Record
from imports.models import RecordSet
from imports.record_sets import titles
from imports.suppliers.ledger import Ledger
from imports.working_set import WorkingSet

register = template.Library()
register.simple_tag(titles.titles_for)
register.simple_tag(titles.bibs_for)


@register.simple_tag
def supply_of(record: Record) -> dict[str, Any]:
    (records := WorkingSet(limit=0)).load([record.id])
    [held] = records.stored()
    suppliers, local = Ledger(records, None, 0).standing(held)
    sets = RecordSet.objects.in_bulk([each.record_set_id for each in suppliers if each.record_set_id])
    return {
        "suppliers": [sets.get(each.record_set_id) or each.agency for each in suppliers],
        "local": [field_line(*field) for field in local],
    }
