from django import template

from accounts.models import User
from exports.marc.jobs import ExportMarc
from exports.marc.selection import has_records

register = template.Library()
register.filter(has_records)


@register.filter
def may_export_marc(user: User) -> bool:
    return user.role >= ExportMarc.role
