from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial
from typing import Any, cast

from django.db.models import QuerySet

from catalog import linking, store
from catalog.edits import history, log, signals
from catalog.edits.editor import Editor
from catalog.edits.models import Edit, LogEntry, Outcome
from catalog.edits.pool import mapped
from catalog.edits.undoing import headings, scope
from catalog.edits.undoing.verdicts import Jobs, Verdict, judge
from catalog.keys import AUTHORITY, BIB
from catalog.store import lookups
from common.bulk import batched
from jobs.run import Step

PART_SIZE = 2_000
DECISIONS_NAMED = 20
REMOVED = "The {} created it, so it was removed."
ALREADY = "It is already as it was before the {}."
KEEPS_HEADING = "Its authority keeps the new heading, so the bib does too."
HAS_DECISION = "A librarian’s decision on a heading rests on it."


class Undo:
    def __init__(self, editor: Editor, job_id: int, noun: str, pool: Executor, *, keep_decisions: bool) -> None:
        self.editor = editor
        self.job_id = job_id
        self.noun = noun
        self.pool = pool
        self.keep_decisions = keep_decisions
        Edit.objects.filter(pk=editor.job_id).update(undoes=job_id)
        # This job, and earlier undos of the same one, whose work it may have to complete.
        self.attempts = list(Edit.objects.filter(undoes=job_id).values_list("pk", flat=True))
        self.by_nature = defaultdict[str, set[int]](set)
        for each, nature in Edit.objects.exclude(nature=Edit.Nature.CHANGE).values_list("pk", "nature"):
            self.by_nature[nature].add(each)
        self.undone = {job_id, *Edit.objects.exclude(undone_by=None).values_list("pk", flat=True)}

    def run(self, total: int) -> None:
        editor = self.editor
        with editor.step() as step:
            self._take_back(step, linking.decisions_of(self.job_id))
        self._restore(AUTHORITY, set(), total)
        decided = linking.jobs_taken_back_with(self.job_id)
        self.undone |= {job_id for job_id, is_whole in decided.items() if is_whole}
        # An undone job whose authority was spared until now still has its corrections in the bibs.
        uncovered = self.undone & linking.jobs_that_changed(self._restored_authorities())
        self._restore(BIB, {*decided, *uncovered}, total)
        with editor.step() as step:
            linking.forget_changes({*self.undone, *self.attempts}, self._restored_authorities())
            just_undone = Edit.objects.filter(pk__in={self.job_id, *(self.undone & decided.keys())})
            just_undone.update(undone_by=editor.job_id)
            for _, entries in signals.job_undone.send(Undo, job_id=self.job_id):
                for some in batched(cast(Iterable[log.Entry], entries), PART_SIZE):
                    editor.apply(step, some)
            step.irreversible = True

    def _restored_authorities(self) -> QuerySet[LogEntry, Any]:
        restored = LogEntry.objects.filter(job_id__in=self.attempts, outcome=Outcome.RESTORED, record_type=AUTHORITY)
        return restored.values("record_id")

    def _restore(self, record_type: str, with_jobs: set[int], total: int) -> None:
        run = self.editor.run
        if run.checkpoint.get(record_type, 0) is None:
            return
        scope.gather(self.job_id, with_jobs, record_type)
        undos, divisions = self.by_nature[Edit.Nature.UNDO], self.by_nature[Edit.Nature.DIVISION]
        jobs = Jobs({self.job_id, *with_jobs}, self.undone | with_jobs, undos, divisions)
        while (after := run.checkpoint.get(record_type, 0)) is not None:
            run.progress(run.job.total, max(total, run.job.total), "Restoring records")
            with self.editor.step() as step:
                if batch := scope.batch_after(after):
                    self._restore_batch(step, batch, record_type, jobs)
                step.checkpoint[record_type] = batch[-1].id if batch else None
        scope.drop()

    def _restore_batch(self, step: Step, batch: list[scope.Candidate], record_type: str, jobs: Jobs) -> None:
        histories, claims = lookups.histories(each.id for each in batch), scope.claims_on(batch)
        corrected = history.corrections_in(histories) if record_type == BIB else {}
        verdicts = {key: judge(histories[key], jobs, claims.get(key, {}), corrected.get(key, ())) for key in histories}
        if record_type == AUTHORITY:
            self._settle_decisions(step, verdicts)
        signals.records_restored.send(Undo, versions=_targets(verdicts))
        # Versions never alter, so the pool can read and prepare them while this process writes the part before.
        plan, parts = store.current_plan(), list(batched(batch, PART_SIZE))
        targets = [_targets({each.id: verdicts[each.id] for each in part}) for part in parts]
        for part, reverted in zip(parts, mapped(self.pool, partial(store.reversions, plan=plan), targets), strict=True):
            changes = {each.target: each for each in reverted if isinstance(each.target, int)}
            bibs = [
                headings.CorrectedBib.of(each.id, histories[each.id], verdict.target, corrected[each.id])
                for each in part
                if each.id in corrected and ((verdict := verdicts[each.id]).target or verdict.spared_because)
            ]
            changes |= headings.take_out_undone(bibs, jobs, plan)
            again = headings.put_back_standing(bibs, changes, self.undone, self.by_nature[Edit.Nature.DECISION], plan)
            found = (
                self._entry(
                    each, record_type, verdicts[each.id], changes.get(each.id), histories[each.id][-1], each.id in again
                )
                for each in part
            )
            self.editor.apply(step, entries := [*filter(None, found)])
            if already := sum(entry.reason == ALREADY.format(self.noun) for entry in entries):
                self.editor.count(step, already=already)

    def _entry(
        self,
        record: scope.Candidate,
        record_type: str,
        verdict: Verdict,
        change: store.Change | None,
        now: lookups.Stamp,
        keeps_heading: bool,
    ) -> log.Entry | None:
        entry = log.Entry(record_type, Outcome.SKIPPED, record.label, subject=log.Stored(record.id))
        if change and (change.prepared.digest, change.undone) != (now.digest, now.undone):
            entry.outcome, entry.label, entry.change = Outcome.RESTORED, change.prepared.label, change
            entry.reason = REMOVED.format(self.noun) if change.undone else ""
            if verdict.spared_because:
                entry.reason = f"Only in part. {verdict.spared_because}"
        elif verdict.spared_because:
            entry.reason = verdict.spared_because
        elif not record.is_own:
            return None
        elif keeps_heading:
            entry.reason = KEEPS_HEADING
        elif now.job_id == self.job_id:  # The job changed it, and changed it back.
            entry.outcome = Outcome.RESTORED
        else:
            entry.reason = ALREADY.format(self.noun)
        return entry

    def _settle_decisions(self, step: Step, verdicts: dict[int, Verdict]) -> None:
        resting = linking.decisions_resting_on(_targets(verdicts))
        if self.keep_decisions:
            verdicts |= dict.fromkeys(resting, Verdict(spared_because=HAS_DECISION))
        else:
            self._take_back(step, [each for ids in resting.values() for each in ids])

    def _take_back(self, step: Step, decision_ids: list[int]) -> None:
        if taken := linking.take_back(set(decision_ids), self.job_id):
            self.editor.count(step, decisions=len(taken))
            step.result["headings"] = [*self.editor.run.job.result.get("headings", ()), *taken][:DECISIONS_NAMED]


def _targets(verdicts: dict[int, Verdict]) -> dict[int, int]:
    return {key: verdict.target for key, verdict in verdicts.items() if verdict.target is not None}
