"""Removes what has expired, and files that a kill or a failure left behind."""

from datetime import datetime, timedelta

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from accounts.models import AnsweredRequest
from jobs import keeping, kinds, storage
from jobs.models import UNFINISHED, Job, JobFile, Schedule, Upload

KEEP_IDEMPOTENCY_KEYS_DAYS = 7
HAS_FILES = Exists(JobFile.objects.filter(job=OuterRef("pk")))


def purge() -> None:
    now = timezone.now()
    AnsweredRequest.objects.filter(created_at__lt=now - timedelta(days=KEEP_IDEMPOTENCY_KEYS_DAYS)).delete()
    SessionStore.clear_expired()
    cutoff = now - timedelta(days=settings.KEEP_FILES_DAYS)
    _expire_job_files(cutoff)
    _expire_uploads(cutoff)
    _remove_strays(now - timedelta(days=1))
    _expire_jobs(cutoff)


def _expire_jobs(cutoff: datetime) -> None:
    due = Job.objects.filter(ended_at__lt=cutoff, expired_at=None, kind__in=kinds.registry)
    for job_id in due.order_by("pk").values_list("pk", flat=True):
        with transaction.atomic():
            # Unless it has just been resumed, or another scheduler has it.
            if job := due.select_for_update(skip_locked=True, no_key=True).filter(pk=job_id).first():
                kinds.of(job).expire(job)
                job.expired_at = timezone.now()
                job.save(update_fields=["result", "expired_at"])


def _expire_job_files(cutoff: datetime) -> None:
    old = Job.objects.filter(HAS_FILES, ~keeping.is_kept(cutoff), ended_at__lt=cutoff)
    # Marked first, so that nobody is offered a file that is gone.
    old.filter(files_expired_at=None).update(files_expired_at=timezone.now())
    expired = JobFile.objects.filter(job__files_expired_at__isnull=False)
    keys = dict(expired.values_list("pk", "key"))
    for key in keys.values():
        storage.remove(key)
    expired.filter(pk__in=keys).delete()
    # Files with no row, left by a worker that died before its clean-up.
    stored = [name for name in storage.backend().contents(storage.own(storage.JOBS))[0] if name.isdecimal()]
    for job_id in Job.objects.filter(~HAS_FILES, pk__in=stored, ended_at__isnull=False).values_list("pk", flat=True):
        storage.remove_folder(storage.folder_of(job_id))


def _expire_uploads(cutoff: datetime) -> None:
    users = (Job.objects.filter(status__in=UNFINISHED), Schedule.objects.all())
    needed = {params.get("upload") for each in users for params in each.values_list("params", flat=True)} - {None}
    unused = Upload.objects.filter(last_used_at__lt=cutoff).exclude(pk__in=needed)
    for upload in unused:
        if unused.filter(pk=upload.pk).delete()[0]:  # Unless it was taken up again just now.
            storage.remove(upload.key)


def _remove_strays(cutoff: datetime) -> None:
    """Uploads whose request was rolled back or cut off. A recent one's request may still be running."""
    for key in set(storage.keys(storage.own(storage.UPLOADS))) - set(Upload.objects.values_list("key", flat=True)):
        if storage.backend().get_modified_time(key) < cutoff:
            storage.backend().remove(key)
    for path in settings.SCRATCH_FOLDER.iterdir():
        if path.is_file() and path.stat().st_mtime < cutoff.timestamp():
            path.unlink(missing_ok=True)
