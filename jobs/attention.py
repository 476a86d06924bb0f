"""The jobs that somebody should look at."""

from collections.abc import Hashable
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.db.models.lookups import IsNull
from django.utils import timezone

from accounts.models import User
from jobs import kinds
from jobs.models import COMPLETED, Job, Status

FAILURES_SHOWN_FOR = timedelta(days=14)
MOST = 10
# Dry runs and peeks change nothing, so their success does not make up for a real run's failure.
ONLY_LOOKED = Q(params__contains={"dry_run": True}) | Q(params__contains={"peek": True})


def jobs_for(user: User) -> list[Job]:
    """Questions that the user can answer, then failures.

    A scheduled job's failure concerns everyone, since its file has not come. A command's concerns the admins.
    """
    jobs = Job.objects.select_related("schedule").defer("params", "result", "schedule__params").order_by("-pk")
    answerable = [kind.name for kind in kinds.registry.values() if user.role >= kind.role]
    concerns = Q(by_scheduler=True) | Q(created_by=user) | (Q(created_by=None) if user.is_admin else Q())
    failed = jobs.filter(concerns, status=Status.FAILED, ended_at__gt=timezone.now() - FAILURES_SHOWN_FOR)
    failed = failed.exclude(kind__in=[kind.name for kind in kinds.registry.values() if kind.has_own_notice])
    dismissed = Exists(user.dismissed_failures.filter(pk=OuterRef("pk")))
    latest: dict[Hashable, Job] = {}
    for job in failed.filter(~_is_mended()).annotate(is_dismissed=dismissed):
        latest.setdefault((job.kind, job.schedule_id or job.description), job)
    failures = [job for job in latest.values() if not job.is_dismissed]  # type: ignore[attr-defined]
    return [*jobs.filter(status=Status.WAITING, kind__in=answerable)[:MOST], *failures[:MOST]]


def _is_mended() -> Exists:
    """Whether the same work has since been done, by its schedule or by hand."""
    same_data = Q(exclusive_key=OuterRef("exclusive_key")) & ~Q(exclusive_key="") & ~ONLY_LOOKED
    same_request = Q(schedule=OuterRef("schedule")) | Q(params=OuterRef("params"))
    # Only for a job with no schedule, since two saved exports of one package have the same description.
    same_description = Q(description=OuterRef("description")) & Q(IsNull(OuterRef("schedule"), True))
    later = Job.objects.filter(kind=OuterRef("kind"), status__in=COMPLETED, pk__gt=OuterRef("pk"))
    return Exists(later.filter(same_data | same_request | same_description))
