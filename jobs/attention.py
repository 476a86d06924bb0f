"""The jobs that somebody should look at."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import Max, Q
from django.utils import timezone

from accounts.models import User
from jobs import kinds
from jobs.models import COMPLETED, Job, Status

FAILURES_SHOWN_FOR = timedelta(days=14)
MOST = 10


def jobs_for(user: User) -> list[Job]:
    """Questions that the user can answer, then failures.

    A scheduled job's failure concerns everyone, since its file has not come. A command's concerns the admins.
    """
    jobs = Job.objects.select_related("schedule").defer("params", "result", "schedule__params").order_by("-pk")
    answerable = [kind.name for kind in kinds.registry.values() if user.role >= kind.role]
    concerns = Q(by_scheduler=True) | Q(created_by=user) | (Q(created_by=None) if user.is_admin else Q())
    recent = Q(ended_at__gt=timezone.now() - FAILURES_SHOWN_FOR)
    failed = list(jobs.filter(concerns, recent, status=Status.FAILED))
    return [*jobs.filter(status=Status.WAITING, kind__in=answerable)[:MOST], *_still_failing(failed, recent)[:MOST]]


def _still_failing(failed: list[Job], recent: Q) -> list[Job]:
    """The last failure of each piece of work, unless a later run has put it right. `failed` is newest first."""
    if not failed:
        return []
    completed = Job.objects.filter(recent, status__in=COMPLETED, pk__gt=failed[-1].pk)
    last_run: dict[tuple[str, object], int] = defaultdict(int)
    for kind, schedule, description, pk in completed.values_list("kind", "schedule", "description").annotate(Max("pk")):
        for work in (schedule, description):
            last_run[kind, work] = max(last_run[kind, work], pk)
    found = []
    for job in failed:
        work = job.schedule_id or job.description
        if last_run[job.kind, work] < job.pk:
            last_run[job.kind, work] = job.pk
            found.append(job)
    return found
