"""Correcting all the headings of one bib. Nothing here reads the database, so other processes can do it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from types import MappingProxyType

from catalog.headings import heading_text
from catalog.linking.headings import SERIES_STATEMENT, BibHeading, Identified, located_headings, whole_heading
from catalog.linking.headings.correcting import (
    CannotCorrect,
    Target,
    controlled,
    corrected,
    has_same_heading,
    in_other_script,
    same_text,
    with_subdivision,
)
from catalog.linking.headings.parts import Part, parts_of
from catalog.linking.headings.series import as_series_entry, as_series_statement, with_full_stop
from catalog.marc.record import Field, Record, subfields
from catalog.marc.scripts import ALTERNATE_SCRIPT, partner_of

FieldTest = Callable[[str, str], bool]
PROTECTED = "The field is protected."
HAS_OWN_AUTHORITY = "The name and title have an authority of their own, which still has the old name."
IN_LONGER_HEADING = "The longer heading has an authority of its own, which still has the old form."
NOT_FOR_SERIES = "The authority is not meant for a series (008/16). Correct the bibs if it is the same work."


@dataclass(slots=True)
class Rewrite:
    # None if nothing changed.
    record: Record | None = None
    # The ids of the headings that were corrected.
    done: set[int] = field(default_factory=set)
    # The new heading for each old id whose link is to be carried over.
    moved: dict[int, Identified] = field(default_factory=dict)
    # Why a heading was left as it was.
    held: dict[Identified, str] = field(default_factory=dict)
    # The ids of those that were left because their fields are protected.
    protected: set[int] = field(default_factory=set)
    # The content of each 880 that could not follow its field, by that field's new heading.
    unpaired: dict[Identified, str] = field(default_factory=dict)

    @property
    def reason(self) -> str:
        """What was left undone, for a log."""
        left = [*self.held.items(), *((heading, about_880(content)) for heading, content in self.unpaired.items())]
        reasons = [f"{BibHeading.of(text)}: {why}" for (_, text), why in left]
        return " ".join(["Only in part.", *reasons] if self.record and reasons else reasons)


def about_880(content: str) -> str:
    return f"The field was corrected, but its 880 still reads “{heading_text(content)}”"


def rewrite(
    record: Record,
    targets: Mapping[int, Target],
    is_protected: FieldTest,
    with_authority: Mapping[int, int] = MappingProxyType({}),
) -> Rewrite:
    """`targets` are by heading id. `with_authority` gives the depth of each heading that has an authority.

    Such a heading follows that one, and not those of its parts.
    """
    result, fields, headings = Rewrite(), list(record.fields), located_headings(record)
    # By position: the heading as it now is, which for a 440 is in a new 830, and what it was corrected by.
    entries: dict[int, Field] = {}
    causes: dict[int, list[Part]] = {}
    for position, whole in headings.items():
        old = record.fields[position]
        parts = [Part(*whole, is_whole=True), *parts_of(*old, whole[1])]
        # A missing $0 is no reason to convert a 440.
        if not any(part.id in targets and (targets[part.id].tag or old[0] != SERIES_STATEMENT) for part in parts):
            continue
        new, done = as_series_entry(old[1]) if old[0] == SERIES_STATEMENT else old, []
        # Last first, so that earlier positions do not shift.
        for part, refusal in reversed([*_chosen(parts, targets, with_authority)]):
            target = targets[part.id]
            try:
                if refusal:
                    raise CannotCorrect(refusal)
                if (changed := _corrected(new, part, target, record, is_whole=part is parts[0])) == new:
                    continue
                if any(is_protected(*record.fields[each]) for each in _altered_fields(record, position, changed)):
                    result.protected.add(part.id)
                    raise CannotCorrect(PROTECTED)
                if changed[0][0] == "8" and not target.for_series:
                    raise CannotCorrect(NOT_FOR_SERIES)
            except CannotCorrect as error:
                if target.tag:
                    result.held[part.id, part.text] = str(error)
            else:
                new = changed
                done.append(part)
        if done:
            for each, altered in _altered_fields(record, position, new).items():
                fields[each] = altered
            entries[position], causes[position] = new, done
    if entries:
        result.done = {part.id for done in causes.values() for part in done}
        _note_moves(result, record, fields, entries, causes, targets)
        result.record = Record(record.leader, _tidied(record, fields, entries))
    return result


def _chosen(
    parts: list[Part], targets: Mapping[int, Target], with_authority: Mapping[int, int]
) -> Iterator[tuple[Part, str]]:
    """The headings to correct in a field, without overlaps. One that comes with a reason is left alone."""
    # Counting the main heading as 0: the last subdivision that is being corrected, and that an authority stands for.
    taken = owned = -1
    is_due = [part.id in targets and bool(targets[part.id].tag) for part in parts]
    for part, due in zip(parts, is_due, strict=True):
        first = part.subdivision
        if due and first > taken:
            yield part, "" if first > owned else HAS_OWN_AUTHORITY if part.is_name else IN_LONGER_HEADING
            if first > owned:
                taken = first + targets[part.id].depth
        elif part.id in with_authority and first > max(taken, owned):
            owned = first + with_authority[part.id]
    if not any(due and not part.subdivision for part, due in zip(parts, is_due, strict=True)):  # A $0 alone.
        yield from [(part, "") for part in parts if part.is_whole and part.id in targets][:1]


def _corrected(old: Field, part: Part, target: Target, record: Record, *, is_whole: bool) -> Field:
    punctuate = record.leader[18] not in "cn"
    if part.subdivision:
        return with_subdivision(old, target, part.subdivision, punctuate)
    if not part.is_whole:
        target = target._replace(adds_identifier=False)
    return corrected(old, target, punctuate, part.is_name, None if is_whole or part.is_name else part.length)


def _altered_fields(record: Record, position: int, new: Field) -> dict[int, Field]:
    """What takes the place of a field and of its 880, by position, where that differs from the record's."""
    old = record.fields[position]
    if old[0] == SERIES_STATEMENT:
        new = as_series_statement(old[1])
    altered = {position: new}
    if (partner := partner_of(record, old)) is not None:
        content = record.fields[partner][1]
        if (following := in_other_script(content, old, new)[0]) != content:
            altered[partner] = ALTERNATE_SCRIPT, following
    return altered


def _tidied(old: Record, fields: list[Field], entries: dict[int, Field]) -> list[Field]:
    """With an 830 for each corrected 440. When two headings become one, the bib needs it once."""
    for position in reversed(range(len(fields))):
        if fields[position] != old.fields[position] and fields.count(fields[position]) > 1:
            del fields[position]
    for position, entry in entries.items():
        if old.fields[position][0] == SERIES_STATEMENT:
            entry = entry if old.leader[18] in "cn" else with_full_stop(entry)
            if entry not in fields:
                fields.insert(max(n for n, (tag, _) in enumerate(fields) if tag <= entry[0]) + 1, entry)
    return fields


def earlier_fields(before: list[Field], after: list[Field]) -> dict[Field, Field | None]:
    """What each field that a correction wrote had been, or None for an 830 that it added. It keeps their order."""
    old, new = [each for each in before if each not in after], [each for each in after if each not in before]
    converted = min(len(new) - len(old), sum(tag == SERIES_STATEMENT for tag, _ in old))
    added = [each for each in new if "800" <= each[0] <= "830"][-converted:] if converted > 0 else []
    earlier: dict[Field, Field | None] = dict.fromkeys(added)
    new = [each for each in new if each not in added]
    if len(new) == len(old):
        return earlier | dict(zip(new, old, strict=True))
    # The correction merged two fields, so they cannot be paired by position.
    for each in new[: len(old)]:
        _, earlier[each] = max((SequenceMatcher(None, each[1], was[1]).ratio(), was) for was in old)
        old = [was for was in old if was != earlier[each]] or old
    return earlier


def _note_moves(
    result: Rewrite,
    old: Record,
    fields: list[Field],
    entries: dict[int, Field],
    causes: dict[int, list[Part]],
    targets: Mapping[int, Target],
) -> None:
    new = Record(old.leader, fields)
    for position, before in located_headings(old).items():
        entry = entries.get(position, fields[position])
        # A 240 moves with its main entry. A part does not move merely because a longer heading's authority changed it.
        if (position not in entries and entry[0] >= "3") or not (after := whole_heading(new, *entry)):
            continue
        if after != before:
            result.moved[before[0]] = after
        for cause in causes.get(position, ()):
            if cause.id != before[0]:
                wanted = controlled(targets[cause.id].content)
                for part in parts_of(*entry, after[1]):
                    if part.id != cause.id and same_text(subfields(BibHeading.of(part.text).parts[0]), wanted):
                        result.moved[cause.id] = part.id, part.text
        was, now = old.fields[position], fields[position]
        partner = partner_of(old, was)
        if partner is None or position not in entries or was[0] == SERIES_STATEMENT or has_same_heading(was, now):
            continue
        if not in_other_script(old.fields[partner][1], was, now)[1]:
            result.unpaired[result.moved.get(causes[position][-1].id, after)] = fields[partner][1]
