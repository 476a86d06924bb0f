from django import template

from exports.feeds import consumers

register = template.Library()
register.simple_tag(consumers.troubled, name="troubled_consumers")
