from django import template

from holdings.history.selection import History
from holdings.models import HoldingChange

register = template.Library()


@register.simple_tag
def titles_lost_this_week() -> int:
    return History(days=7, kind=HoldingChange.Kind.WITHDRAWN, by="", without_returned=True).count()
