from django import template
from django.db.models import Q

from catalog.instances.models import TitleLink
from catalog.models import Record

register = template.Library()


@register.simple_tag
def linked_titles(record: Record) -> list[tuple[str, Record]]:
    """The records in the catalogue that come before and after this one, whichever end made the link."""
    is_later = {}
    for link in TitleLink.objects.filter(Q(instance_uuid=record.uuid) | Q(other_uuid=record.uuid)):
        is_own = link.instance_uuid == record.uuid
        is_later[link.other_uuid if is_own else link.instance_uuid] = link.other_is_earlier != is_own
    others = Record.objects.live().filter(uuid__in=is_later).only("uuid", "label", "record_type").order_by("id")
    return [
        ("Continued by" if is_later[other.uuid] else "Continues", other)
        for other in sorted(others, key=lambda other: is_later[other.uuid])
    ]
