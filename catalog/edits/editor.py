"""What a running job changes records through."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db.models import Max, QuerySet

from catalog import linking, store
from catalog.edits import log
from catalog.edits.models import Edit, LogEntry, Outcome
from common import gin
from common.bulk import using_indexes
from jobs.run import Run, Step


class Editor:
    def __init__(self, run: Run[Any], edit: Edit, merger: gin.Merger) -> None:
        self.run = run
        self.job_id: int = run.job.pk
        self.edit = edit
        self._merger = merger
        self._logged: int = self.entries.aggregate(last=Max("position", default=0))["last"]

    @property
    def entries(self) -> QuerySet[LogEntry]:
        return LogEntry.objects.filter(job_id=self.job_id)

    @contextmanager
    def step(self) -> Iterator[Step]:
        """`Run.step` under the catalogue's lock, so that what is read in it still holds when it writes."""
        with self.run.step() as step:
            store.lock_catalog()
            yield step

    @using_indexes()
    def apply(self, step: Step, entries: Sequence[log.Entry]) -> None:
        """Store the entries' changes in order, then log and count them all."""
        changes = [entry.change for entry in entries if entry.change]
        for some in linking.heading_by_heading(changes):
            store.write(some, self.job_id)
        for entry in entries:
            if entry.change and not entry.change.changed:
                entry.outcome, entry.subject, entry.change = Outcome.UNCHANGED, entry.change, None
        log.write(self.job_id, self._logged + 1, entries)
        self._logged += len(entries)
        self._merger.added(len(changes))
        self.count(step, **Counter([str(entry.outcome) for entry in entries]))
        self.count(
            step,
            warned=sum([bool(entry.warnings) for entry in entries]),
            unmatched=sum([entry.unmatched for entry in entries]),
        )

    def count(self, step: Step, **numbers: int) -> None:
        """Add to the job's counts. A name that is not one of its outcomes goes in its result, outside the total."""
        for name, number in numbers.items():
            if name in self.run.job.type.outcomes:
                step.count(**({name: number} if number else {}))
            else:
                step.result[name] = step.result.get(name, self.run.job.result.get(name, 0)) + number
