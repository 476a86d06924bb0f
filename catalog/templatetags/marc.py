"""Records, and the differences between them, in the notation of a cataloguing client.

Fields are marked up here, because a template takes seconds over the subfields of a very large record.
"""

import re
import unicodedata
from difflib import SequenceMatcher
from html import escape
from typing import Any

from django import template
from django.utils.safestring import mark_safe

from catalog.diffs import FieldChange
from catalog.mapping import LEADER
from catalog.marc.record import DELIMITER, Field, Record, is_control

register = template.Library()

# Comparing takes quadratic time at worst.
MOST_WORDS_COMPARED = 2_000
_WORDS = re.compile(r"\x1f.| *[^ \x1f]+| +").findall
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
        "moved": _tags([change for change in changes if change.is_move]),
        "recomposed": _tags([change for change in shown if _is_recomposed(change)]),
    }


@register.filter
def changed_tags(changes: list[FieldChange]) -> str:
    return _tags([change for change in changes if not change.is_move]) or "the order of the fields"


def _tags(changes: list[FieldChange]) -> str:
    return ", ".join(dict.fromkeys(change.tag for change in changes))


def _is_recomposed(change: FieldChange) -> bool:
    return unicodedata.normalize("NFC", change.old) == unicodedata.normalize("NFC", change.new)


def _diff_rows(change: FieldChange) -> list[str]:
    before, after = change
    if before and after:
        was, now = _marked(before, after)
        return [_diff_row("removed", "Was", was, "del"), _diff_row("added changed", "Now", now, "ins")]
    if before:
        return [_diff_row("removed", "Removed", before)]
    return [_diff_row("added", "Added", after)] if after else []


def _diff_row(classes: str, label: str, field: Field, element: str = "") -> str:
    cells = f"<td>{escape(field[0])}</td>{_cells(field)}".replace(_CLOSE + _OPEN, "")
    cells = cells.replace(_OPEN, f"<{element}>").replace(_CLOSE, f"</{element}>")
    return f'<tr class="{classes}"><th scope="row">{label:7}</th>{cells}</tr>'


def _marked(before: Field, after: Field) -> tuple[Field, Field]:
    """Both fields, with marks around a tag, indicators or words that the other lacks."""
    one, other = _words(before), _words(after)
    if len(one) + len(other) <= MOST_WORDS_COMPARED:
        for action, *ends in SequenceMatcher(None, one, other).get_opcodes():
            if action != "equal":
                for words, place in ((one, slice(*ends[:2])), (other, slice(*ends[2:]))):
                    words[place] = [word if word[0] == DELIMITER else _OPEN + word + _CLOSE for word in words[place]]
    return (one[0], "".join(one[1:])), (other[0], "".join(other[1:]))


def _words(field: Field) -> list[str]:
    tag, content = field
    return [tag, *_WORDS(content)] if _is_fixed(tag) else [tag, content[:2], *_WORDS(content[2:])]


def _is_fixed(tag: str) -> bool:
    return tag == LEADER or is_control(tag)


def _cells(field: Field) -> str:
    tag, content = field
    if _is_fixed(tag):
        return f"<td>  </td><td>{escape(content)}</td>"
    indicators, *subfields = content.split(DELIMITER)
    text = " ".join(f"<b>${escape(each[:1])}</b> <bdi>{escape(each[1:])}</bdi>" for each in subfields)
    return f"<td>{escape(indicators.replace(' ', '#'))}</td><td>{text}</td>"
