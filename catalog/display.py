"""Records as the pages show them."""

import html
from typing import NamedTuple

from django.utils.html import escape
from django.utils.safestring import mark_safe

from catalog import words
from catalog.mapping import LEADER, Mapped, Value
from catalog.marc.record import Record as MarcRecord
from catalog.marc.record import is_control, subfields
from catalog.models import Record
from catalog.rules import map_record

_LISTED_IDENTIFIERS = ("ISSN", "ISBN", "OCLC", "LCCN", "Control number")


class MarcLine(NamedTuple):
    tag: str
    indicators: str
    html: str


def marc_lines(record: MarcRecord) -> list[MarcLine]:
    """Marked up here, because a template takes seconds over the subfields of a very large record."""
    return [
        MarcLine(tag, "", escape(content))
        if tag == LEADER or is_control(tag)
        else MarcLine(tag, content[:2].replace(" ", "#"), _subfields_html(content))
        for tag, content in [(LEADER, record.leader), *record.fields]
    ]


def _subfields_html(content: str) -> str:
    return mark_safe(
        " ".join(f"<b>${html.escape(code)}</b> <bdi>{html.escape(text)}</bdi>" for code, text in subfields(content))
    )


def web_addresses(mapped: Mapped) -> set[str]:
    """The links that are safe to make clickable."""
    return {link.text for link in mapped.get("links", ()) if link.text.lower().startswith(("http://", "https://"))}


class Hit:
    """A line of search results."""

    def __init__(self, record: Record, searched_for: str) -> None:
        self.record = record
        self.mapped = map_record(record.parsed(), record.record_type)
        self._searched_for = searched_for

    def identifier(self) -> Value | None:
        listed = [value for value in self.mapped.get("identifiers", ()) if value.kind in _LISTED_IDENTIFIERS]
        return min(listed, key=lambda value: _LISTED_IDENTIFIERS.index(value.kind), default=None)

    def found_by(self) -> Value | None:
        """The reference that explains why an authority was found, when its heading does not."""
        references = [*self.mapped.get("see_from", ()), *self.mapped.get("see_also", ())]
        texts = [self._searched_for, self.record.label, *(reference.text for reference in references)]
        wanted, heading, *others = words.zone_words(texts)
        missing = wanted - heading
        return next((each for each, its in zip(references, others, strict=True) if missing and missing <= its), None)
