"""Files that could not be made again, such as those of changes, do not expire before someone has them."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from jobs.models import JobFile


def release(files: QuerySet[JobFile]) -> None:
    files.exclude(kept_until="").update(kept_until="", released_at=timezone.now())


def note_downloaded(files: Iterable[JobFile]) -> None:
    if awaited := [file.pk for file in files if file.kept_until == JobFile.Until.DOWNLOADED]:
        release(JobFile.objects.filter(pk__in=awaited, kept_until=JobFile.Until.DOWNLOADED))


def is_kept(cutoff: datetime) -> Exists:
    """For a query of jobs. A download restarts the retention period, since it may have been cut short."""
    return Exists(JobFile.objects.filter(~Q(kept_until="") | Q(released_at__gte=cutoff), job=OuterRef("pk")))
