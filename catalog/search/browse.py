"""The alphabetical list of authority headings and references, opened at any point."""

from dataclasses import dataclass
from typing import NamedTuple

from catalog import headings
from catalog.folding import fold
from catalog.headings import AUTHORISED, HEADING_TYPES, SEE_ALSO, SEE_FROM
from catalog.store.relations import HEADINGS, RECORDS
from common.bulk import fetch

KINDS = {AUTHORISED: "Authorised", SEE_FROM: "See from", SEE_ALSO: "See also"}
# How many headings are shown before the one that was asked for.
LEAD_IN = 3


class Place(NamedTuple):
    """A point in the list: a key without its type's letter, and what tells equal keys apart."""

    words: str
    record_id: int = 0
    tag: str = ""

    def __str__(self) -> str:
        return f"{self.record_id}.{self.tag}.{self.words}"

    @classmethod
    def parse(cls, text: str) -> "Place":
        """Raises ValueError for what `str` did not make."""
        record_id, tag, words = text.split(".", 2)
        return cls(words, min(abs(int(record_id)), 2**62), tag)


class Line(NamedTuple):
    place: Place
    text: str
    heading_type: str
    # The record's own heading, to which a reference leads.
    authorised: str

    @property
    def kind(self) -> str:
        return KINDS[self.place.tag[0]]

    @property
    def is_reference(self) -> bool:
        return self.place.tag[0] != AUTHORISED

    @property
    def instruction(self) -> str:
        return "See" if self.place.tag[0] == SEE_FROM else "See also"


class Stretch(NamedTuple):
    lines: list[Line]
    has_previous: bool
    has_next: bool
    # The index of the line at or before which the typed heading files, and whether it is that heading.
    marker: int | None = None
    is_exact: bool = False

    @property
    def rows(self) -> list[tuple[Line | None, bool]]:
        """Each line, and whether it is the typed heading. None stands where that would be, if no line is."""
        lines: list[Line | None] = [*self.lines]
        if self.marker is not None and not self.is_exact:
            lines.insert(self.marker, None)
        return [(line, place == self.marker) for place, line in enumerate(lines)]

    @property
    def before(self) -> str | None:
        return str(self.lines[0].place) if self.lines and self.has_previous else None

    @property
    def after(self) -> str | None:
        return str(self.lines[-1].place) if self.lines and self.has_next else None


@dataclass(frozen=True)
class Browse:
    heading_type: str = ""
    # The first digits of the tags to list.
    kinds: str = AUTHORISED + SEE_FROM

    def around(self, text: str, size: int) -> Stretch:
        place = Place(headings.filing_key("", fold(text)).decode())
        if not place.words:
            return self.after(place, size)._replace(has_previous=False)
        before = self.before(place, min(LEAD_IN, size - 1))
        after = self.after(place, size - len(before.lines))
        is_exact = bool(after.lines) and after.lines[0].place.words == place.words
        lines = before.lines + after.lines
        return Stretch(lines, before.has_previous, after.has_next, len(before.lines), is_exact)

    def after(self, place: Place, size: int) -> Stretch:
        lines = self._lines(place, size + 1, ">", "ASC", "key < chr(ascii(letter) + 1)")
        return Stretch(lines[:size], has_previous=True, has_next=len(lines) > size)

    def before(self, place: Place, size: int) -> Stretch:
        lines = self._lines(place, size + 1, "<", "DESC", "key >= letter")
        return Stretch(lines[:size][::-1], has_previous=len(lines) > size, has_next=True)

    def _lines(self, place: Place, count: int, beyond: str, order: str, within_type: str) -> list[Line]:
        """Each type's next headings are read from the index, and merged."""
        rows = fetch(
            f"""
            SELECT line.*, (SELECT label FROM {RECORDS} AS record WHERE id = line.record_id)
            FROM (
                SELECT substr(key, 2) AS words, record_id, tag, content, letter
                FROM unnest(%s::text[]) AS letter, LATERAL (
                    SELECT * FROM {HEADINGS} AS filed
                    WHERE (key, record_id, tag) {beyond} (letter || %s, %s, %s) AND {within_type}
                      AND strpos(%s, left(tag, 1)) > 0
                    ORDER BY key {order}, record_id {order}, tag {order} LIMIT %s
                ) AS heading
                ORDER BY words {order}, record_id {order}, tag {order} LIMIT %s
            ) AS line
            """,
            (
                [self.heading_type] if self.heading_type else list(HEADING_TYPES),
                *place,
                self.kinds,
                count,
                count,
            ),
            indexed=True,
        )
        return [
            Line(Place(words, record_id, tag), headings.heading_text(content), HEADING_TYPES[letter], label)
            for words, record_id, tag, content, letter, label in rows
        ]
