"""Records, and the differences between them, in the notation of a cataloguing client.

Fields are marked up here, because a template takes seconds over the subfields of a very large record.
"""

import re
import unicodedata
from collections.abc import Iterator
from html import escape
from itertools import takewhile
from operator import eq
from typing import Any

from django import template
from django.utils.safestring import mark_safe

from catalog.diffs import FieldChange
from catalog.mapping import LEADER
from catalog.marc.record import DELIMITER, Field, Record, is_control

register = template.Library()

_WORDS = re.compile(r"\x1f.|[^\s\x1f]+|.", re.DOTALL).findall
# No stored text has control characters, so these can stand for the ends of what changed.
_OPEN, _CLOSE = "\x02", "\x03"


@register.simple_tag
def marc_table(record: Record) -> str:
    """The page gives it a heading with the id `marc-heading`."""
    rows = "\n".join(
        f'<tr><th scope="row">{escape(field[0])}</th>{_cells(field)}</tr>'
        for field in [(LEADER, record.leader), *record.fields]
    )
    return mark_safe(f'<table class="marc" aria-labelledby="marc-heading"><tbody>{rows}</tbody></table>')


@register.inclusion_tag("catalog/diff.html")
def diff_table(changes: list[FieldChange], most: int | None = None) -> dict[str, Any]:
    """The first `most` fields that changed, and a line about those that only moved."""
    changed = [change for change in changes if not change.is_move]
    shown = changed[:most]
    return {
        "rows": mark_safe("\n".join(row for change in shown for row in _diff_rows(change))),
        "left_out": len(changed) - len(shown),
        "moved": tags([change for change in changes if change.is_move]),
        "recomposed": tags([change for change in shown if _is_recomposed(change)]),
    }


@register.filter
def tags(changes: list[FieldChange]) -> str:
    return ", ".join(dict.fromkeys(change.tag for change in changes))


def _is_recomposed(change: FieldChange) -> bool:
    return unicodedata.normalize("NFC", change.old) == unicodedata.normalize("NFC", change.new)


def _diff_rows(change: FieldChange) -> Iterator[str]:
    before, after = change
    if before and after:
        yield _diff_row("removed", "Was", _marked(before, after), "del")
        yield _diff_row("added changed", "Now", _marked(after, before), "ins")
    elif before:
        yield _diff_row("removed", "Removed", before)
    elif after:
        yield _diff_row("added", "Added", after)


def _diff_row(classes: str, label: str, field: Field, element: str = "") -> str:
    cells = _cells(field).replace(_OPEN, f"<{element}>").replace(_CLOSE, f"</{element}>")
    return f'<tr class="{classes}"><th scope="row">{label:7}</th><td>{escape(field[0])}</td>{cells}</tr>'


def _marked(field: Field, other: Field) -> Field:
    """The field with marks around the words that lie between those with which both start and end."""
    tag, content = field
    start = 0 if _is_fixed(tag) else 2
    words, others = _WORDS(content[start:]), _WORDS(other[1][start:])
    first = _shared(words, others)
    last = len(words) - _shared(words[first:][::-1], others[first:][::-1])
    words[first:last] = [word if word[0] == DELIMITER else _OPEN + word + _CLOSE for word in words[first:last]]
    return tag, content[:start] + "".join(words).replace(_CLOSE + _OPEN, "")


def _shared(one: list[str], other: list[str]) -> int:
    """How many items two lists begin with in common."""
    return sum(takewhile(bool, map(eq, one, other)))


def _is_fixed(tag: str) -> bool:
    return tag == LEADER or is_control(tag)


def _cells(field: Field) -> str:
    tag, content = field
    if _is_fixed(tag):
        return f"<td>  </td><td>{escape(content)}</td>"
    indicators, *subfields = content.split(DELIMITER)
    text = " ".join(f"<b>${escape(each[:1])}</b> <bdi>{escape(each[1:])}</bdi>" for each in subfields)
    return f"<td>{escape(indicators.replace(' ', '#'))}</td><td>{text}</td>"
