"""Field-level differences between two versions of a record, for `catalog/diff.html`."""

import re
from difflib import SequenceMatcher
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from catalog.mapping import LEADER
from catalog.marc import stored
from catalog.marc.mrk import field_line
from catalog.marc.record import Field, Record

_WORDS = re.compile(r"\$.|[^\s$]+|.", re.DOTALL).findall


class FieldChange(NamedTuple):
    """A field in MARCMaker notation; `old` is "" for one that was added, `new` for one removed."""

    tag: str
    old: str
    new: str

    @property
    def action(self) -> str:
        return "Changed" if self.old and self.new else "Added" if self.new else "Removed"

    @property
    def parts(self) -> dict[str, str]:
        """The words with which both lines start and end, and what each has between them."""
        old, new = _WORDS(self.old), _WORDS(self.new)
        start = _shared(old, new)
        end = _shared(old[start:][::-1], new[start:][::-1])
        parts = {
            "start": old[:start],
            "old": old[start : len(old) - end],
            "new": new[start : len(new) - end],
            "end": old[len(old) - end :],
        }
        return {name: "".join(words) for name, words in parts.items()}


def _shared(one: list[str], other: list[str]) -> int:
    """How many items two lists begin with in common."""
    return sum(takewhile(bool, map(eq, one, other)))


def _compared_fields(record: Record | None) -> list[Field]:
    if record is None:
        return []
    fields = [field for field in record.fields if not stored.is_identifiers(field)]
    return [(LEADER, stored.standard_leader(record.leader)), *fields]


def diff_records(old: Record | None, new: Record | None) -> list[FieldChange]:
    """What differs, apart from 999 ff and the leader's lengths, in the order of the tags."""
    before, after = _compared_fields(old), _compared_fields(new)
    changes = []
    for action, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if action != "equal":
            changes += _pair_by_tag(before[start:end], after[new_start:new_end])
    return sorted(changes, key=lambda change: (change.tag != LEADER, change.tag))


def _pair_by_tag(removed: list[Field], added: list[Field]) -> list[FieldChange]:
    """A field that gives way to another with its tag has changed."""
    waiting: dict[str, list[str]] = {}
    for tag, content in reversed(added):
        waiting.setdefault(tag, []).append(field_line(tag, content))
    changes = [
        FieldChange(tag, field_line(tag, content), waiting[tag].pop() if waiting.get(tag) else "")
        for tag, content in removed
    ]
    changes += [FieldChange(tag, "", line) for tag in waiting for line in reversed(waiting[tag])]
    return [change for change in changes if change.old != change.new]
