"""Correcting all the headings of one bib."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from catalog.linking.correcting import CannotCorrect, Target, corrected
from catalog.linking.headings import Identified, located_headings
from catalog.marc.record import Field, Record

FieldTest = Callable[[str, str], bool]
PROTECTED = "The field is protected."


@dataclass(slots=True)
class Rewrite:
    # None if nothing changed.
    record: Record | None = None
    # The new id and text of each heading that changed, by its old id.
    moved: dict[int, Identified] = field(default_factory=dict)
    # The ids of the headings whose fields changed.
    done: list[int] = field(default_factory=list)
    # Why a heading was left as it was, by its id.
    held: dict[int, str] = field(default_factory=dict)


def rewrite(
    record: Record,
    headings: dict[int, Identified],
    targets: Mapping[int, Target],
    is_protected: FieldTest | None = None,
) -> Rewrite:
    """`headings` are the record's, by position; `targets` are by heading id."""
    result = Rewrite()
    changes: dict[int, Field] = {}
    for position, (heading_id, _) in headings.items():
        if target := targets.get(heading_id):
            old = record.fields[position]
            try:
                new = corrected(old, target, record.leader[18] not in "cn")
            except CannotCorrect as refusal:
                result.held[heading_id] = str(refusal)
                continue
            if new != old and is_protected and is_protected(*old):
                result.held[heading_id] = PROTECTED
            elif new != old:
                changes[position] = new
                result.done.append(heading_id)
    if changes:
        fields = list(record.fields)
        for position, new in changes.items():
            fields[position] = new
        after = located_headings(Record(record.leader, fields))
        result.moved = {old[0]: after[n] for n, old in headings.items() if after.get(n, old) != old}
        # When two headings become one, the bib needs it once.
        for position in sorted(changes, reverse=True):
            if fields.count(changes[position]) > 1:
                del fields[position]
        result.record = Record(record.leader, fields)
    return result
