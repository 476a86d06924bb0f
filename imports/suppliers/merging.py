"""Merging a supplier's new copy into a record that has other suppliers or local edits. No database is used."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from catalog.keys import SYSTEM_NUMBER
from catalog.marc.mrk import field_line
from catalog.marc.placing import NOT_REPEATABLE, control_number_as_035, is_local_by_tag, position_for, slot_of
from catalog.marc.record import Field, Record, first_value, is_control, values

LINK, NUMBER, LATEST_TRANSACTION = "856", "035", "005"
# Two repeatable fields that are this alike are one field, before and after a change.
LEAST_LIKENESS = 0.6
_COMPARED_LENGTH = 300


class Merge:
    """`corrected` gives what authority control has made of each field. Such a field is still its supplier's."""

    def __init__(self, current: Record, copies: Iterable[Record], corrected: Mapping[Field, Field]) -> None:
        self.current = current
        self.copies = list(copies)
        self.corrected = corrected
        # Where the supplier and the library changed the same field.
        self.conflicts: list[str] = []

    @cached_property
    def local_fields(self) -> list[Field]:
        """The fields that no supplier sent."""
        supplied = {self._as_stored(field) for copy in self.copies for field in copy.fields}
        supplied.update(field for copy in self.copies for field in control_number_as_035(copy))
        return [field for field in self.current.fields if field not in supplied and field[0] != LATEST_TRANSACTION]

    def _as_stored(self, field: Field) -> Field:
        return field if field in self.current.fields else self.corrected.get(field, field)

    def with_first_copy(self, new: Record, description: Record | None, gone: Sequence[Field]) -> Record:
        """The new description, with the links and numbers of other suppliers and all that is the library's.

        `description` is the copy that it takes over from, and `gone` the links whose suppliers no longer offer them.
        """
        local = self.local_fields
        kept = [
            field
            for field in self.current.fields
            if field not in gone and (field[0] in (LINK, NUMBER) or field in local or is_local_by_tag(field))
        ]
        earlier = description.fields if description else []
        removed = {field for field in earlier if self._as_stored(field) not in self.current.fields} - set(gone)
        taken = {slot_of(tag) for tag, _ in kept} & NOT_REPEATABLE
        fields = []
        for field in new.fields:
            if field in kept or field[0] == LATEST_TRANSACTION or not (field in removed or slot_of(field[0]) in taken):
                fields.append(field)
            elif field not in earlier:
                self._note_conflict(field, _counterpart(field, kept))
        known = Record("", [*fields, *kept, *control_number_as_035(new)])
        former = [
            field
            for field in control_number_as_035(self.current)
            if field not in known.fields
            and set(SYSTEM_NUMBER.values(known)).isdisjoint(SYSTEM_NUMBER.values(Record("", [field])))
        ]
        for field in [*kept, *former]:
            if field not in fields:
                fields.insert(position_for(fields, field[0]), field)
        return Record(new.leader, fields)

    def with_changes(self, old: Record, new: Record, others: Sequence[Record], *, describes: bool) -> Record:
        """A three-way merge. `others` are the copies of the record's other live suppliers."""
        fields = list(self.current.fields)
        shared = {field for copy in others for field in (*copy.fields, *control_number_as_035(copy))}
        for before, after in _changes(old, new):
            tag = (before or after or ("", ""))[0]
            if is_control(tag) and not describes:
                continue
            place = fields.index(stored) if before and (stored := self._as_stored(before)) in fields else None
            is_needed = before in shared and (tag in (LINK, NUMBER) or not after)
            if place is not None and not is_needed:
                del fields[place]  # First, since authority control may have made it into `after` already.
                if after and after not in fields:
                    fields.insert(place, after)
            elif after and self._as_stored(after) not in fields:
                self._add(fields, after, new, shared, was_lost=bool(before) and place is None, describes=describes)
        changed = zip(old.leader, new.leader, self.current.leader, strict=True)
        leader = "".join(now if describes and was == ours else ours for was, now, ours in changed)
        return Record(leader, fields)

    def _add(
        self, fields: list[Field], field: Field, new: Record, shared: set[Field], *, was_lost: bool, describes: bool
    ) -> None:
        """`was_lost`: the field takes the place of one that someone else has changed or removed."""
        tag = field[0]
        rival = None
        if was_lost or slot_of(tag) in NOT_REPEATABLE:
            rivals = self.local_fields if tag in (LINK, NUMBER) else fields
            # Of a repeatable field, what another supplier sent is a field of its own, however alike.
            others = () if slot_of(tag) in NOT_REPEATABLE else {self._as_stored(each) for each in shared}
            rival = _counterpart(field, [each for each in rivals if each not in new.fields and each not in others])
        if rival in self.local_fields or (
            was_lost and not rival and (describes or tag == LINK) and tag != LATEST_TRANSACTION
        ):
            self._note_conflict(field, rival)
        elif rival:
            fields[fields.index(rival)] = field
        elif describes or not was_lost:
            fields.insert(_place_for(field, fields, new), field)

    def links_only_of(self, copy: Record, others: Sequence[Record]) -> list[Field]:
        """The stored links to this copy's addresses, even with a proxy or a note that the library has added."""
        shared = {field for other in others for field in other.fields}
        own = [field for field in copy.fields if field[0] == LINK and field not in shared]
        edited = tuple(a for field in own if field not in self.current.fields for a in values(field[1], "u") if a)
        return own + [
            field
            for field in self.local_fields
            if field[0] == LINK and (first_value(field[1], "u") or "").endswith(edited)
        ]

    def _note_conflict(self, theirs: Field, ours: Field | None) -> None:
        library = (
            f"The library’s stays: {field_line(*ours)}" if ours else "The library had removed it, and that stands."
        )
        self.conflicts.append(f"Both changed {theirs[0]}. The supplier now has: {field_line(*theirs)} {library}")


def _changes(old: Record, new: Record) -> Iterator[tuple[Field | None, Field | None]]:
    """Each field before and after, with None for one that was added or removed."""
    removed, added = ([f for f in dict.fromkeys(a.fields) if f not in b.fields] for a, b in ((old, new), (new, old)))
    one_link_changed = all([tag for tag, _ in fields].count(LINK) == 1 for fields in (removed, added))
    pairs = []
    for field in added:
        candidates = [each for each in removed if slot_of(each[0]) == slot_of(field[0])]
        before = candidates[0] if field[0] == LINK and one_link_changed else _counterpart(field, candidates)
        if before:
            removed.remove(before)
        pairs.append((before, field))
    yield from ((field, None) for field in removed)
    yield from pairs


def _counterpart(field: Field, fields: Iterable[Field]) -> Field | None:
    """The candidate that is another form of this field, if any."""
    slot = slot_of(field[0])
    alike = [each for each in fields if slot_of(each[0]) == slot]
    if slot in NOT_REPEATABLE or not alike:
        return next(iter(alike), None)
    likeness, best = max(
        (SequenceMatcher(None, field[1][:_COMPARED_LENGTH], each[1][:_COMPARED_LENGTH]).ratio(), each) for each in alike
    )
    return best if likeness >= LEAST_LIKENESS else None


def _place_for(field: Field, fields: list[Field], new: Record) -> int:
    """After the field that it follows in the supplier's copy, since the order of notes and subjects has meaning."""
    before = new.fields[new.fields.index(field) - 1]
    return (
        fields.index(before) + 1 if before in fields and before[0][0] == field[0][0] else position_for(fields, field[0])
    )
