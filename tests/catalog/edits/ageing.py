"""Letting time pass for jobs and versions."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from catalog.edits.pruning.jobs import Prune
from catalog.models import Record, RecordVersion
from changes.models import JournalEntry
from jobs.models import Job, Upload
from jobs.purging import purge
from tests.support import work_off


def let_pass(days):
    gap = timedelta(days=days)
    Job.objects.update(created_at=F("created_at") - gap, ended_at=F("ended_at") - gap)
    Upload.objects.update(last_used_at=F("last_used_at") - gap)
    JournalEntry.objects.update(noted_at=F("noted_at") - gap)
    for model in (Record, RecordVersion):
        model.objects.update(saved_at=F("saved_at") - gap)


def let_expire():
    let_pass(31)
    purge()


def run_prune(days_ago=0):
    job = work_off(Prune.start(timezone.localdate() - timedelta(days=days_ago), None))
    assert job.is_completed, job.error
    return job
