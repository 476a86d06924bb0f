"""What an action profile makes of an incoming record, alone and over a stored one.

Merging a second time changes nothing more, so a reloaded file counts as unchanged.
"""

from collections.abc import Callable
from functools import lru_cache

from catalog.edits.patterns import ANY, FieldTest, Place, any_of
from catalog.edits.rules import compiled
from catalog.marc.placing import NOT_REPEATABLE, insert, position_for, put, slot_of
from catalog.marc.record import Field, Record, Subfield, data_content, subfields
from imports.profiles.actions import ActionSpec

_test_for = lru_cache(maxsize=64)(any_of)


def protector(action: ActionSpec) -> FieldTest:
    """A test of whether a stored field, given as tag and content, is protected."""
    return _test_for(action.protections)


def edit(record: Record, action: ActionSpec) -> Record:
    """The record after the profile's edits: the same object if they change nothing."""
    return compiled(action.rules)(record)


def merge(stored: Record, incoming: Record, action: ActionSpec) -> Record:
    """The record that an update stores."""
    if not action.has_field_rules:
        return incoming
    is_protected = protector(action)
    if action.only_fields:
        leader = stored.leader[:5] + incoming.leader[5] + stored.leader[6:]
        fields = _with_listed(stored.fields, incoming.fields, action.only_fields, is_protected)
    else:
        leader, fields = incoming.leader, list(incoming.fields)

    protected = [field for field in stored.fields if is_protected(*field)]
    taken = {slot_of(tag) for tag, _ in protected} & NOT_REPEATABLE
    fields = [field for field in fields if slot_of(field[0]) not in taken or field in protected]
    missing = [field for field in protected if field not in fields]
    if [field for field in stored.fields if field not in missing] == fields:
        return Record(leader, list(stored.fields))
    for field in missing:
        insert(fields, field)
    return Record(leader, fields)


def is_older(incoming: Record, stored: Record) -> bool:
    """Whether both have a date in 005 and the incoming one is earlier, as far as both go."""
    ours, theirs = ((record.first("005") or "").strip().replace(".", "") for record in (stored, incoming))
    length = min(len(ours), len(theirs))
    return length >= 8 and (ours + theirs).isdigit() and theirs[:length] < ours[:length]


def _with_listed(
    stored: list[Field], incoming: list[Field], listed: tuple[Place, ...], is_protected: FieldTest
) -> list[Field]:
    """The stored fields with the listed ones replaced. What the incoming record lacks stays."""
    fields = list(stored)
    brought = [p for p in listed if p.code == ANY and any(p.covers(*field) for field in incoming)]

    def is_brought(field: Field) -> bool:
        return any(place.covers(*field) for place in brought)

    new = [field for field in incoming if is_brought(field)]
    if [field for field in fields if is_brought(field)] != new:
        taken = {slot_of(tag) for tag, _ in new} & NOT_REPEATABLE
        _replace(fields, lambda field: is_brought(field) or slot_of(field[0]) in taken, new)
    for place in listed:
        if place.code != ANY:
            _replace_subfield(fields, incoming, place, is_protected)
    return fields


def _replace(fields: list[Field], is_old: Callable[[Field], bool], new: list[Field]) -> None:
    """Swap old fields for new ones, block by block (5XX, 6XX), where the old ones stood."""
    for block in dict.fromkeys([tag[0] for tag, _ in fields + new]):
        old = [n for n, field in enumerate(fields) if field[0][0] == block and is_old(field)]
        arriving = [field for field in new if field[0][0] == block]
        if len(old) == len(arriving):
            for position, field in zip(old, arriving, strict=True):
                fields[position] = field
            continue
        for position in reversed(old):
            del fields[position]
        if arriving:
            at = old[0] if old else position_for(fields, arriving[0][0])
            fields[at:at] = arriving


def _replace_subfield(fields: list[Field], incoming: list[Field], place: Place, is_protected: FieldTest) -> None:
    """Pair occurrences of a tag in order, and replace one subfield where it stands in each."""
    arriving = [field for field in incoming if place.covers(*field)]
    for tag in dict.fromkeys(tag for tag, _ in arriving):
        positions = [n for n, f in enumerate(fields) if f[0] == tag and place.covers(*f)]
        for number, content in enumerate(c for t, c in arriving if t == tag):
            new = [pair for pair in subfields(content) if pair[0] == place.code]
            if not new:
                continue
            if number >= len(positions):
                put(fields, (tag, content))
            elif not is_protected(*fields[positions[number]]):
                old = fields[positions[number]][1]
                fields[positions[number]] = (tag, _with_subfields(old, new))


def _with_subfields(content: str, new: list[Subfield]) -> str:
    pairs, code = subfields(content), new[0][0]
    if [pair for pair in pairs if pair[0] == code] == new:
        return content
    at = next((n for n, pair in enumerate(pairs) if pair[0] == code), len(pairs))
    return data_content(content[:2], pairs[:at] + new + [p for p in pairs[at:] if p[0] != code])
