"""The jobs that somebody should look at."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from accounts.models import User
from jobs import kinds
from jobs.models import COMPLETED, Job, Status

FAILURES_SHOWN_FOR = timedelta(days=14)
MOST = 10


def jobs_for(user: User) -> list[Job]:
    """Questions that the user can answer, and failures that no later run has put right.

    A scheduled job's failure concerns everyone, since its file has not come. A command's concerns the admins.
    """
    concerns = Q(by_scheduler=True) | Q(created_by=user) | (Q(created_by=None) if user.is_admin else Q())
    failed = Job.objects.filter(concerns, status=Status.FAILED, ended_at__gt=timezone.now() - FAILURES_SHOWN_FOR)
    put_right = Job.objects.filter(
        Q(schedule=OuterRef("schedule")) | Q(description=OuterRef("description")),
        # The fixed bound keeps years of older jobs out of the comparison.
        Q(pk__gt=OuterRef("pk"), pk__gte=min(failed.values_list("pk", flat=True), default=0)),
        kind=OuterRef("kind"),
        status__in=COMPLETED,
    )
    answerable = [kind.name for kind in kinds.registry.values() if user.role >= kind.role]
    waiting = Job.objects.filter(status=Status.WAITING, kind__in=answerable)
    return [
        job
        for jobs in (waiting, failed.exclude(Exists(put_right)))
        for job in jobs.select_related("schedule").order_by("-pk")[:MOST]
    ]
