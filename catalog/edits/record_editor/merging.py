"""Bringing two records together: two bibs of one thing, or two people's edits of one record."""

from catalog.keys import LCCN, SYSTEM_NUMBER
from catalog.marc.placing import NOT_REPEATABLE, control_number_as_035, insert, is_local_by_tag, put, slot_of
from catalog.marc.record import Record, data_content, values
from catalog.store.preparation import as_deleted

# Standard and system numbers, and links.
_CARRIED = ("010", "019", "020", "022", "024", "035", "856")
_GIVEN_UP = ("003", "010", "019", "035")


def with_duplicate(kept: Record, duplicate: Record) -> Record:
    """The duplicate's numbers come along, so that its supplier's next file finds the bib that was kept."""
    carried = [each for each in duplicate.fields if each[0] in _CARRIED or is_local_by_tag(each)]
    own_number = control_number_as_035(duplicate)
    known = {*SYSTEM_NUMBER.values(Record("", [*kept.fields, *carried, *control_number_as_035(kept)]))}
    fields = list(kept.fields)
    for field in carried + (own_number if known.isdisjoint(SYSTEM_NUMBER.values(Record("", own_number))) else []):
        if slot_of(field[0]) not in NOT_REPEATABLE or not kept.first(field[0]):
            put(fields, field)
    if lccn := kept.first("010"):
        put(fields, ("010", _with_cancelled(lccn, duplicate)))
    return Record(kept.leader, fields)


def _with_cancelled(content: str, duplicate: Record) -> str:
    """A bib has one 010, so the duplicate's LCCNs become cancelled ones in it."""
    known = {LCCN.normalise(value) for value in values(content, "az")}
    theirs = [value for value in duplicate.values("010", "az") if LCCN.normalise(value) not in known]
    return content + data_content("", [("z", value) for value in theirs])


def retired(duplicate: Record) -> Record:
    """Deleted, and without the numbers by which an import would bring it back. Other systems delete it by its 001."""
    return as_deleted(Record(duplicate.leader, [each for each in duplicate.fields if each[0] not in _GIVEN_UP]))


def with_their_changes(base: Record, mine: Record, theirs: Record) -> Record:
    """A three-way merge. Where both changed a field both forms stay, for the cataloguer to choose between."""
    fields = [each for each in mine.fields if each in theirs.fields or each not in base.fields]
    for field in theirs.fields:
        if field not in base.fields and field not in fields:
            insert(fields, field)
    changed = zip(base.leader, mine.leader, theirs.leader, strict=True)
    return Record("".join(their if my == was else my for was, my, their in changed), fields)
