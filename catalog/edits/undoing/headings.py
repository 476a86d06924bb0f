"""The headings of a bib that an undo touches: undone corrections come out of it, and those that stand go back in."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from catalog import linking, store
from catalog.edits.undoing.verdicts import Jobs
from catalog.keys import BIB
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.store import lookups
from catalog.store.lookups import Stamp
from catalog.store.preparation import Plan, prepare


class CorrectedBib(NamedTuple):
    id: int
    current: int
    # The version whose content it is to have. That is the current one if it is spared.
    target: int
    corrections: Sequence[Stamp]

    @classmethod
    def of(
        cls, bib_id: int, versions: Sequence[Stamp], target: int | None, corrections: Container[int]
    ) -> "CorrectedBib":
        return cls(
            bib_id, len(versions), target or len(versions), [each for each in versions if each.number in corrections]
        )


def take_out_undone(bibs: Sequence[CorrectedBib], jobs: Jobs, plan: Plan) -> dict[int, store.Change]:
    """Changes that reverse undone corrections whose fields are still in a bib's target version."""
    undone = {
        bib.id: [each for each in bib.corrections if each.number <= bib.target and each.job_id in jobs.undone]
        for bib in bibs
    }
    bibs = [bib for bib in bibs if undone[bib.id]]
    wanted = {(bib.id, n) for bib in bibs for each in undone[bib.id] for n in (each.number - 1, each.number)}
    contents = lookups.version_contents(wanted | {(bib.id, n) for bib in bibs for n in (bib.target, bib.current)})
    changes = {}
    for bib in bibs:

        def version(number: int, bib_id: int = bib.id) -> Record:
            return stored.decode(stored.remove_identifiers(contents[bib_id, number]))

        target, now = version(bib.target), version(bib.current).fields
        fields = target.fields
        for each in reversed(undone[bib.id]):
            earlier = linking.earlier_fields(version(each.number - 1).fields, version(each.number).fields)
            if each.job_id not in jobs.own:  # If the bib still has its correction, that was spared, and stays.
                earlier = {new: old for new, old in earlier.items() if new not in now}
            fields = [old for field in fields if (old := earlier.get(field, field))]
        if fields != target.fields:
            changes[bib.id] = store.Change(prepare(Record(target.leader, fields), plan, record_type=BIB), bib.id)
    return changes


def put_back_standing(
    bibs: Sequence[CorrectedBib],
    changes: dict[int, store.Change],
    undone: Container[int | None],
    decisions: Container[int | None],
    plan: Plan,
) -> set[int]:
    """Apply again, in `changes`, the corrections that are not undone. Returns the ids of the bibs affected."""
    restored = []
    for bib in bibs:
        corrections = {
            each.number: each.job_id if each.job_id in undone else None
            for each in bib.corrections
            if not (each.job_id in undone and each.job_id in decisions)
            and (each.number > bib.target or each.job_id in undone)
        }
        if corrections and bib.id in changes:
            restored.append(linking.Restored(bib.id, changes[bib.id].prepared, bib.current, corrections))
    again = linking.correct_again(restored, plan) if restored else {}
    for bib_id, prepared in again.items():
        changes[bib_id].prepared = prepared
    return set(again)
