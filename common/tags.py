"""Tags and filters that every template has without loading them."""

import re

from django import template
from django.template.loader_tags import BLOCK_CONTEXT_KEY
from django.utils.html import escape, strip_tags
from django.utils.safestring import SafeString, mark_safe

from common import slots, text

WORD_BREAK = re.compile(r"(?<=_)|(?<=[a-z])(?=[A-Z])")
LONGEST_UNBROKEN = 20

register = template.Library()
register.filter(text.words)


@register.simple_tag(takes_context=True)
def slot(context: template.Context, name: str) -> SafeString:
    assert context.template
    engine = context.template.engine
    return mark_safe("".join(engine.get_template(each).render(context) for each in slots.templates[name]))


@register.simple_tag(takes_context=True)
def block_text(context: template.Context, name: str) -> SafeString:
    """A block's text for a second use, since Django lets a block appear only once."""
    block = context.render_context[BLOCK_CONTEXT_KEY].get_block(name)
    return mark_safe(strip_tags(block.nodelist.render(context)).strip())


@register.filter
def duration(seconds: float) -> str:
    if seconds < 1:
        return "under a second"
    for unit, length, limit in (("second", 1, 90), ("minute", 60, 90 * 60)):
        if seconds < limit:
            count = round(seconds / length)
            return f"{count} {unit}{'' if count == 1 else 's'}"
    return f"{seconds / 3600:.1f} hours"


@register.filter
def breakable(name: object) -> SafeString:
    """Text whose long file names wrap between their words: after an underscore, and before a capital."""
    words = re.split(r"(\s)", str(name))
    pieces = [WORD_BREAK.split(word) if len(word) > LONGEST_UNBROKEN else [word] for word in words]
    return mark_safe("".join("<wbr>".join(map(escape, each)) for each in pieces))
