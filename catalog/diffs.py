"""Field-level differences between two versions of a record."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from catalog.mapping import LEADER
from catalog.marc import stored
from catalog.marc.mrk import field_line
from catalog.marc.record import Field, Record


class FieldChange(NamedTuple):
    """A field that was added has no `before`, one that was removed no `after`, and one that moved has both alike."""

    before: Field | None
    after: Field | None

    @property
    def tag(self) -> str:
        return (self.after or self.before or ("", ""))[0]

    @property
    def is_move(self) -> bool:
        return self.before == self.after

    @property
    def old(self) -> str:
        """In MARCMaker notation, as is `new`."""
        return field_line(*self.before) if self.before else ""

    @property
    def new(self) -> str:
        return field_line(*self.after) if self.after else ""


def diff_records(old: Record, new: Record) -> list[FieldChange]:
    """What differs, apart from 999 ff and the leader's lengths, in the order of the tags."""
    before, after = _compared_fields(old), _compared_fields(new)
    kept_before, removed = _sorted_out(before, after)
    kept_after, added = _sorted_out(after, before)
    changes = [FieldChange(*pair) for place in removed | added for pair in zip_longest(removed[place], added[place])]
    if kept_before != kept_after:
        for action, _, _, start, end in SequenceMatcher(None, kept_before, kept_after).get_opcodes():
            if action != "equal":
                changes += [FieldChange(field, field) for field in kept_after[start:end]]
    return sorted(changes, key=lambda change: (change.tag != LEADER, change.tag))


def _compared_fields(record: Record) -> list[Field]:
    fields = [field for field in record.fields if not stored.is_identifiers(field)]
    return [(LEADER, stored.standard_leader(record.leader)), *fields]


def _sorted_out(fields: list[Field], others: list[Field]) -> tuple[list[Field], dict[tuple[str, int], list[Field]]]:
    """Split fields into those that `others` has too, and the rest by position.

    A place is a tag and how many of the shared fields with that tag come first. A field that gives way
    to another in the same place has changed. Every 1XX has the same place, since a record has only one.
    """
    shared, rest = [], defaultdict(list)
    unclaimed = Counter(others)
    seen: dict[str, int] = defaultdict(int)
    for field in fields:
        tag = field[0]
        if unclaimed[field]:
            unclaimed[field] -= 1
            seen[tag] += 1
            shared.append(field)
        else:
            rest["1XX" if tag[0] == "1" else tag, seen[tag]].append(field)
    return shared, rest
