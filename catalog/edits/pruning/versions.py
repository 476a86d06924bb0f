"""Which versions nothing can need any more.

A version is *settled* if a person or a pruned job wrote it and it stands: no undo can now go back past it, since it
will always be a base or lie below one. Only those before a record's last settled version are pruned.
"""

from collections.abc import Collection, Container, Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple, cast

from django.db.models import Q

from catalog import linking, store
from catalog.edits import history, signals
from catalog.edits.models import Edit
from catalog.store import lookups, pruning
from catalog.store.lookups import Stamp
from jobs.models import Job


class Past(NamedTuple):
    """One record's versions, oldest first."""

    versions: Sequence[Stamp]
    settled: Sequence[Stamp]

    @property
    def floor(self) -> int:
        """The earliest version that an undo may yet restore."""
        return self.settled[-1].number if self.settled else 1


class Pruner:
    def __init__(self, horizon: datetime) -> None:
        """Every version that was current at the horizon, or later, is kept."""
        self.horizon = horizon
        writers = Job.objects.filter(write_queue=store.WRITE_QUEUE).exclude(ended_at__lt=horizon)
        unpruned = Edit.objects.filter(pruned_by=None)
        self.recent = {*writers.values_list("pk", flat=True), *unpruned.values_list("pk", flat=True)}
        not_standing = Edit.objects.filter(Q(undone_by__isnull=False) | Q(nature=Edit.Nature.UNDO))
        self.not_standing = set(not_standing.values_list("pk", flat=True))

    def prune(self, record_ids: Collection[int]) -> list[int]:
        """Returns the size of each version that it erased. The caller holds the catalogue's lock."""
        histories = lookups.histories(set(record_ids) - linking.needing_history(record_ids))
        corrections, first_recent = (
            history.corrections_in(histories),
            pruning.first_versions_since(histories, self.horizon),
        )
        pasts = {
            key: Past(versions, self._settled(versions, first_recent.get(key), corrections.get(key, ())))
            for key, versions in histories.items()
        }
        unwanted = {(key, number) for key, past in pasts.items() for number in range(1, past.floor)}
        # From these a merge learns what became of a supplier's headings, and an undo takes a correction out.
        unwanted -= {(key, each) for key in corrections for number in corrections[key] for each in (number - 1, number)}
        for _, needed in signals.versions_pruning.send(Pruner, pasts=pasts):
            unwanted -= cast(set[tuple[int, int]], needed)
        return pruning.erase(sorted(unwanted))

    def _settled(self, versions: Sequence[Stamp], first_recent: int | None, corrections: Container[int]) -> list[Stamp]:
        old = takewhile(lambda each: each.number != first_recent and each.job_id not in self.recent, versions)
        return [each for each in old if each.job_id not in self.not_standing and each.number not in corrections]
