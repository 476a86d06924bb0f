from django import template

from accounts.models import User
from catalog.search.choosing import has_records
from exports.marc.jobs import ExportMarc

register = template.Library()
register.filter(has_records)


@register.filter
def may_export_marc(user: User) -> bool:
    return user.role >= ExportMarc.role
