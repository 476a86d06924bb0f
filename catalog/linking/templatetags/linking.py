"""A candidate authority, and the data for the panels that this app puts on other apps' pages."""

from typing import Any

from django import template

from catalog.linking import review
from catalog.linking.links import usage
from catalog.linking.models import Heading
from catalog.linking.states import LEFT_BEHIND, State
from catalog.models import Record
from catalog.source_files import natural_id

register = template.Library()
TITLES_SHOWN = 10


@register.inclusion_tag("linking/authority.html")
def candidate(record: Record) -> dict[str, Any]:
    """An authority, with what tells it from a namesake: its number and, for a name, the first work cited."""
    marc = record.parsed()
    cited = marc.values("670", "a") if marc.first("100") else []
    return {"record": record, "number": natural_id(marc), "cited": cited[0].rstrip(" :") if cited else ""}


@register.simple_tag
def bib_headings(record: Record) -> list[tuple[str, review.Row, list[review.Row]]]:
    return review.rows_of_bib(record)


@register.simple_tag
def authority_links(record: Record) -> dict[str, Any]:
    waiting = Heading.objects.filter(authority_id=record.id, state__gt=State.LINKED, dormant=False)
    with usage.by_index():
        titles = list(usage.bibs_with(usage.linked_to(record.id), usage.COUNT_UP_TO).order_by("id")[: TITLES_SHOWN + 1])
    return {"titles": titles[:TITLES_SHOWN], "has_more": len(titles) > TITLES_SHOWN, "headings": waiting[:TITLES_SHOWN]}


@register.simple_tag
def bibs_are_left_behind() -> bool:
    return Heading.objects.filter(state__in=LEFT_BEHIND, dormant=False).exists()
