"""Tags and filters that every template has without loading them."""

from django import template
from django.template.loader_tags import BLOCK_CONTEXT_KEY
from django.utils.html import escape, strip_tags
from django.utils.safestring import SafeString, mark_safe

from common import slots, text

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
def breakable(name: str) -> SafeString:
    """A file name that wraps after an underscore, rather than in the middle of a word."""
    return mark_safe(escape(name).replace("_", "_<wbr>"))
