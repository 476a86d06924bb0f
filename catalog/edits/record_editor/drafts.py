"""The text in the editor, and all that the page says about it."""

from functools import cached_property
from hashlib import sha256
from typing import NamedTuple

from catalog import linking
from catalog.diffs import FieldChange, diff_records
from catalog.edits.record_editor import notation
from catalog.headings import AUTHORISED
from catalog.keys import AUTHORITY, BIB
from catalog.marc import mrk
from catalog.marc import record as marc
from catalog.marc.suppression import with_suppression
from catalog.models import Record
from catalog.store.preparation import is_deleted, record_type_of


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


class Heading(NamedTuple):
    line: int
    preview: "linking.Preview"
    # Each authority, with the line that would use it.
    offers: list[tuple[Record, str]]


class Draft:
    def __init__(self, text: str, record: Record | None, start: marc.Record | None = None) -> None:
        """`start` is what the text began as, if not the record's current version: an earlier one, or a template."""
        self.text = text.replace("\r\n", "\n")
        self.record = record
        old = start or (record and notation.shown(record.parsed()))
        assert old
        self.old = old
        self.record_type = record.record_type if record else record_type_of(old)
        self.reading = notation.read(self.text, old, is_new=not record)
        self.problems = sorted(self.reading.problems.items())

    @property
    def digest(self) -> str:
        """Sent back with Save, to prove that the cataloguer was shown the diff of this text."""
        return digest_of(self.text)

    @property
    def content(self) -> marc.Record:
        return with_suppression(self.reading.record, bool(self.record and self.record.suppressed))

    @cached_property
    def changes(self) -> list[FieldChange]:
        return diff_records(self.old if self.record else marc.Record(self.old.leader, []), self.reading.record)

    @cached_property
    def headings(self) -> list[Heading]:
        previews = linking.preview_headings(self.reading.record) if self.record_type == BIB else {}
        return [
            Heading(self.reading.lines[n], each, [(o.authority, mrk.field_line(*o.field)) for o in each.offers])
            for n, each in previews.items()
        ]

    @cached_property
    def linked_bibs(self) -> int:
        return linking.count_linked_bibs(self.record.id) if self.record and self.record_type == AUTHORITY else 0

    @property
    def effect_on_bibs(self) -> str:
        """Whether an authority's bibs will `follow` it or go to `review`. Empty if its heading is unchanged."""
        old, new = ([f for f in each.fields if f[0][0] == AUTHORISED] for each in (self.old, self.reading.record))
        if self.problems or (old == new and not is_deleted(self.reading.record)):
            return ""
        is_same_type = [tag for tag, _ in old] == [tag for tag, _ in new]
        return "follow" if is_same_type and not is_deleted(self.reading.record) else "review"
