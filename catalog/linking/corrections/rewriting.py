"""Correcting all the headings of one bib. Nothing here reads the database, so other processes can do it."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

from catalog.headings import heading_text
from catalog.linking.headings import BibHeading, Identified, located_headings, names_before_titles
from catalog.linking.headings.correcting import CannotCorrect, Target, corrected, has_same_heading, in_other_script
from catalog.mapping import ALTERNATE_SCRIPT
from catalog.marc.record import Field, Record, first_value

FieldTest = Callable[[str, str], bool]
PROTECTED = "The field is protected."
HAS_OWN_AUTHORITY = "The name and title have an authority of their own, which still has the old name."


@dataclass(slots=True)
class Rewrite:
    # None if nothing changed.
    record: Record | None = None
    # The ids of the headings that were corrected.
    done: set[int] = field(default_factory=set)
    # What each heading became, by its old id, where its link should go with it.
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
    record: Record, targets: Mapping[int, Target], is_protected: FieldTest, with_authority: Container[int] = ()
) -> Rewrite:
    """`targets` are by heading id. The names and titles `with_authority` follow that one, and not the name's."""
    result = Rewrite()
    headings = located_headings(record)
    names = names_before_titles(record)
    changes: dict[int, Field] = {}
    # The heading by which each changed field was corrected.
    causes: dict[int, Identified] = {}
    for position, whole in headings.items():
        if whole[0] not in targets and position not in names:
            continue
        heading, target = whole, targets.get(whole[0])
        name = names.get(position)
        if name and name[0] in targets and targets[name[0]].tag and not (target and target.tag):
            heading, target = name, targets[name[0]]
        if not target:
            continue
        try:
            if heading is name and whole[0] in with_authority:
                raise CannotCorrect(HAS_OWN_AUTHORITY)
            altered = _altered_fields(record, position, target, heading is name)
            if any(is_protected(*record.fields[each]) for each in altered):
                result.protected.add(heading[0])
                raise CannotCorrect(PROTECTED)
        except CannotCorrect as refusal:
            if target.tag:
                result.held[heading] = str(refusal)
        else:
            if altered:
                changes |= altered
                causes[position] = heading
    if changes:
        fields = list(record.fields)
        for position, new in changes.items():
            fields[position] = new
        result.record = Record(record.leader, fields)
        result.done = {heading_id for heading_id, _ in causes.values()}
        _note_moves(result, record, headings, causes)
        # When two headings become one, the bib needs it once.
        for position in sorted(changes, reverse=True):
            if fields.count(changes[position]) > 1:
                del fields[position]
    return result


def _altered_fields(record: Record, position: int, target: Target, name_only: bool) -> dict[int, Field]:
    """The corrected field and its 880, by position, where they differ from the record's."""
    old = record.fields[position]
    new = corrected(old, target, record.leader[18] not in "cn", name_only)
    if new == old:
        return {}
    altered = {position: new}
    if (partner := _partner(record, old)) is not None:
        content = record.fields[partner][1]
        if (following := in_other_script(content, old, new)[0]) != content:
            altered[partner] = ALTERNATE_SCRIPT, following
    return altered


def _partner(record: Record, field: Field) -> int | None:
    """The position of the 880 that has the field in another script."""
    if link := first_value(field[1], "6"):
        wanted = field[0] + link[3:].partition("/")[0].strip()
        for position, (tag, content) in enumerate(record.fields):
            if tag == ALTERNATE_SCRIPT and (first_value(content, "6") or "").partition("/")[0].strip() == wanted:
                return position
    return None


def _note_moves(result: Rewrite, old: Record, before: dict[int, Identified], causes: dict[int, Identified]) -> None:
    new = result.record
    assert new
    # A 240 moves with its main entry. A name does not move merely because its title's authority changed it.
    positions = [n for n in before if n in causes or new.fields[n][0] < "3"]
    for n, heading in located_headings(Record(new.leader, [new.fields[n] for n in positions])).items():
        if heading != before[positions[n]]:
            result.moved[before[positions[n]][0]] = heading
    for position, cause in causes.items():
        if cause is not before[position]:
            result.moved[cause[0]] = names_before_titles(new)[position]
        was, now = old.fields[position], new.fields[position]
        partner = _partner(old, was)
        if partner is None or cause[0] not in result.moved or has_same_heading(was, now):
            continue
        if not in_other_script(old.fields[partner][1], was, now)[1]:
            result.unpaired[result.moved[cause[0]]] = new.fields[partner][1]
