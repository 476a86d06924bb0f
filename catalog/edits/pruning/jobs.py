from datetime import date, datetime, time
from typing import Any, TypedDict

from django.db import transaction
from django.db.models import Max, Min, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from accounts import audit
from accounts.models import User
from catalog import store
from catalog.edits import compacting
from catalog.edits.models import Edit, LogEntry, Outcome
from catalog.edits.pruning.versions import Pruner
from catalog.models import Record
from catalog.store import pruning
from common.bulk import using_indexes
from jobs import kinds, lifecycle
from jobs.kinds import JobKind, register
from jobs.models import UNFINISHED, Job
from jobs.run import Run
from jobs.submit import submit

ENTRIES_IN_A_STEP = 100_000
RECORDS_IN_A_STEP = 5_000
# The entries of corrections stay, since nothing else tells those versions from a supplier's.
_DROPPED = [each for each in Outcome.values if each != Outcome.CORRECTED]


class PruneParams(TypedDict):
    # A day, in ISO 8601.
    before: str


def start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time()))


def edits_before(day: date) -> QuerySet[Edit]:
    return Edit.objects.filter(job__ended_at__lt=start_of(day))


def losing_undo(day: date) -> QuerySet[Job]:
    """The jobs that can be undone now, and could not after a pruning."""
    edits = edits_before(day).filter(pruned_by=None).exclude(nature=Edit.Nature.UNDO)
    return Job.objects.filter(pk__in=edits.values("pk"))


def consequences(day: date) -> list[str]:
    """What an admin is told first."""
    count = losing_undo(day).count()
    return [
        f"{count:,} job{pluralize(count)} that ended before {day} can then no longer be undone or resumed."
        if count
        else "No job loses its undo.",
        f"Imports, edits, decisions and undos that ended before {day} lose their logs, and keep their counts.",
        f"Versions of records that were replaced before {day} can no longer be seen or restored. "
        "A version stays if a later job’s undo, a supplier’s next file or authority control needs it.",
    ]


@register
class Prune(JobKind[PruneParams]):
    name = "prune"
    label = "Pruning"
    write_queue = store.WRITE_QUEUE
    detail_template = "pruning/job.html"

    @classmethod
    @transaction.atomic
    def start(cls, before: date, user: User | None) -> Job:
        job = submit(cls, PruneParams(before=before.isoformat()), user)
        audit.record(user, "Started pruning", f"{job}: {job.description}")
        return job

    def describe(self, params: PruneParams) -> str:
        return f"Prune versions and logs from before {params['before']}"

    def run(self, run: Run[PruneParams]) -> None:
        day = date.fromisoformat(run.params["before"])
        if "after" not in run.checkpoint:
            # Oldest first, so that wherever it stops, the jobs that can still be undone are the latest.
            job_ids = list(edits_before(day).order_by("job__ended_at", "pk").values_list("pk", flat=True))
            for number, job_id in enumerate(job_ids):
                run.progress(number, len(job_ids), "Pruning logs")
                if _mark(run, job_id, day):
                    _drop_log(run, job_id)
        _prune_versions(run, day)

    def summary(self, job: Job) -> dict[str, int]:
        return {name: job.result.get(name, 0) for name in ("jobs", "log_entries", "versions", "version_bytes")}


def _add(run: Run[PruneParams], **numbers: int) -> dict[str, Any]:
    return {name: run.job.result.get(name, 0) + number for name, number in numbers.items()}


def _mark(run: Run[PruneParams], job_id: int, day: date) -> bool:
    """Mark a job as pruned. Returns False if it has been resumed meanwhile, and must keep its log."""
    with run.step() as step:
        job, edit = lifecycle.lock(job_id), edits_before(day).filter(pk=job_id)
        if edit.filter(pruned_by=None).update(pruned_by=run.job.pk):
            Job.objects.filter(pk=job_id).update(expired_at=job.expired_at or timezone.now())
            step.result = _add(run, jobs=1)
        return edit.exists()


def _drop_log(run: Run[PruneParams], job_id: int) -> None:
    entries = LogEntry.objects.filter(job_id=job_id, outcome__in=_DROPPED)
    with using_indexes():
        span = entries.aggregate(first=Min("position", default=1), last=Max("position", default=0))
    for start in range(span["first"], span["last"] + 1, ENTRIES_IN_A_STEP):
        with run.step() as step, using_indexes():
            step.result = _add(
                run, log_entries=compacting.compact(job_id, _DROPPED, start, start + ENTRIES_IN_A_STEP - 1)
            )


def _prune_versions(run: Run[PruneParams], day: date) -> None:
    # An export shows the catalogue as it was when it began, however long it takes.
    exports = Job.objects.filter(
        status__in=UNFINISHED, kind__in=[k for k, kind in kinds.registry.items() if kind.is_export]
    )
    pruner = Pruner(min([start_of(day), *exports.values_list("created_at", flat=True)]))
    last = Record.objects.aggregate(last=Max("id", default=0))["last"]
    while (after := run.checkpoint.get("after", 0)) is not None:
        run.progress(after, last, "Pruning versions")
        with run.step() as step:
            store.lock_catalog()
            ids = pruning.records_with_history(after, RECORDS_IN_A_STEP)
            sizes = pruner.prune(ids)
            step.result = _add(run, versions=len(sizes), version_bytes=sum(sizes))
            step.checkpoint["after"] = ids[-1] if ids else None
