import re
import uuid
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from common.folded import FoldedField, FoldingQuerySet
from common.text import words
from jobs import cron, declarations


class Status(models.TextChoices):
    SCHEDULED = "scheduled"
    IN_PROGRESS = "in_progress", "In progress"
    WAITING = "waiting", "Needs a decision"
    SUCCESSFUL = "successful"
    COMPLETED_WITH_ERRORS = "completed_with_errors", "Completed with errors"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.SCHEDULED, Status.IN_PROGRESS)
STARTED = (Status.IN_PROGRESS, Status.WAITING)
UNFINISHED = (Status.SCHEDULED, *STARTED)
COMPLETED = (Status.SUCCESSFUL, Status.COMPLETED_WITH_ERRORS)
# True in the result of a scheduled job that found nothing to do. Lists leave it out unless it is searched for.
IS_ROUTINE = "is_routine"
TIME_IN_NAME = r"^\d{4}(_\d\d){5}_"


class Schedule(models.Model):
    """A saved job, run on request and, if it has a cron expression, by the scheduler."""

    name = models.CharField(max_length=200)
    folded_name = FoldedField()
    kind = models.CharField(max_length=50)
    params = models.JSONField(default=dict)
    cron = models.CharField(max_length=100, blank=True, validators=[cron.validate])
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="schedules")
    paused = models.BooleanField(default=False)
    next_run_at = models.DateTimeField(null=True, editable=False)

    objects = FoldingQuerySet["Schedule"].as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        # An edit that leaves the times alone must not drop a run that is already due.
        stored = Schedule.objects.filter(pk=self.pk, cron=self.cron).values_list("next_run_at", flat=True).first()
        if self.paused or not self.cron:
            self.next_run_at = None
        else:
            self.next_run_at = stored or cron.next_run(self.cron, timezone.now())
        super().save(*args, **options)

    @property
    def when(self) -> str:
        return cron.describe(self.cron)

    @property
    def next_runs(self) -> list[datetime]:
        return [*cron.runs_from(self.cron, self.next_run_at, 3)] if self.next_run_at else []


class Job(models.Model):
    """All the state of a piece of background work. The queue carries only the ids of its parts."""

    uuid = models.UUIDField(default=uuid.uuid4, unique=True, editable=False)
    kind = models.CharField(max_length=50)
    params = models.JSONField(default=dict)
    description = models.TextField()
    folded_description = FoldedField()
    is_large = models.BooleanField(default=False)
    exclusive_key = models.TextField(blank=True)
    write_queue = models.TextField(blank=True, db_default="")
    # Its place in that queue: when it was submitted or resumed, by the database's clock.
    queued_at = models.DateTimeField(db_default=Now())
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="jobs")
    schedule = models.ForeignKey(Schedule, models.SET_NULL, null=True, related_name="jobs")
    by_scheduler = models.BooleanField(default=False)

    status = models.CharField(max_length=30, choices=Status, default=Status.SCHEDULED)
    # The final status, once that is decided and while the job is still stopping or cleaning up.
    ending = models.CharField(max_length=30, choices=Status, blank=True)
    cancellable = models.BooleanField(default=True)
    cancel_requested = models.BooleanField(db_default=False)
    question = models.TextField(blank=True)
    decision = models.TextField(blank=True)
    error = models.TextField(blank=True)

    stage = models.TextField(blank=True)
    progress_done = models.BigIntegerField(default=0)
    progress_total = models.BigIntegerField(null=True)
    counts = models.JSONField(default=dict)
    result = models.JSONField(default=dict)

    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    files_expired_at = models.DateTimeField(null=True)
    # See `JobKind.expire`.
    expired_at = models.DateTimeField(null=True)
    # Each person takes a failure off their own home page.
    dismissed_by = models.ManyToManyField(User, related_name="dismissed_failures")

    objects = FoldingQuerySet["Job"].as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["kind", "id"], name="job_by_kind"),
            models.Index(fields=["status", "id"], name="job_by_status"),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["exclusive_key"],
                condition=Q(status__in=STARTED) & ~Q(exclusive_key=""),
                name="one_started_job_a_key",
            ),
            models.UniqueConstraint(
                fields=["write_queue"],
                condition=Q(status=Status.IN_PROGRESS, ending="") & ~Q(write_queue=""),
                name="one_running_job_a_queue",
            ),
        ]

    def __str__(self) -> str:
        return f"Job {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("jobs:detail", args=[self.pk])

    @property
    def type(self) -> declarations.Declaration:
        return declarations.get(self.kind)

    def dated_name(self, ending: str) -> str:
        """A file name that opens with the time of submission; see TIME_IN_NAME."""
        return f"{timezone.localtime(self.created_at):%Y_%m_%d_%H_%M_%S}_{ending}"

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def outcomes(self) -> dict[str, int]:
        """The counts in the kind's order, which JSON storage loses."""
        return {**dict.fromkeys(self.type.outcomes, 0), **self.counts}

    @property
    def tiles(self) -> list[tuple[str, int, bool]]:
        """Each count for the job's page: its label, its number, and whether it is of errors."""
        counts = {"total": self.total, **self.outcomes} if len(self.outcomes) > 1 else self.outcomes
        labels, errors = self.type.outcome_labels, self.type.error_outcomes
        return [(labels.get(name) or words(name), count, name in errors) for name, count in counts.items()]

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def is_completed(self) -> bool:
        return self.status in COMPLETED

    @property
    def is_stopping(self) -> bool:
        return self.ending in (Status.FAILED, Status.CANCELLED) and not self.is_finished

    @property
    def was_cancelled_too_late(self) -> bool:
        return self.is_completed and self.cancel_requested

    @property
    def can_cancel(self) -> bool:
        return self.cancellable and not self.ending and not self.is_finished

    @property
    def downloads(self) -> list["JobFile"]:
        """No file is offered while others of its set may still be missing."""
        return [] if self.is_active or self.files_expired_at else list(self.files.all())

    @property
    def files_expire_at(self) -> datetime | None:
        if not self.ended_at:
            return None
        released = [file.released_at for file in self.files.all() if file.released_at]
        return max([self.ended_at, *released]) + timedelta(days=settings.KEEP_FILES_DAYS)

    @property
    def kept_until(self) -> str:
        """What must happen before its files can expire, if anything."""
        return next((file.get_kept_until_display() for file in self.files.all() if file.kept_until), "")

    @property
    def seconds(self) -> float | None:
        """From submission to the end."""
        return (self.ended_at - self.created_at).total_seconds() if self.ended_at else None

    @property
    def times(self) -> str:
        """Start and end, for a list that gives the day of submission: `09:15`, or `23:50 – 4 Mar 00:20`."""
        day = timezone.localdate(self.created_at)
        moments = [timezone.localtime(moment) for moment in (self.started_at, self.ended_at) if moment]
        shown = (f"{each:%H:%M}" if each.date() == day else f"{each.day} {each:%b %H:%M}" for each in moments)
        return " – ".join(dict.fromkeys(shown))

    @property
    def poll_milliseconds(self) -> int:
        """A page's polling interval, which grows with the job's age, since most jobs end within a second."""
        age = (timezone.now() - self.created_at).total_seconds()
        return round(1000 * min(max(age / 4, 0.15), 1))

    @property
    def percent(self) -> int | None:
        return min(100 * self.progress_done // self.progress_total, 100) if self.progress_total else None

    @property
    def seconds_left(self) -> float | None:
        if not (self.status == Status.IN_PROGRESS and self.started_at and self.progress_total):
            return None
        if not 0 < self.progress_done < self.progress_total:
            return None
        elapsed = (timezone.now() - self.started_at).total_seconds()
        return elapsed * (self.progress_total - self.progress_done) / self.progress_done


class Part(models.Model):
    """What one worker takes at a time. Part 0 is the job's main line, which may add others and wait for them."""

    class State(models.TextChoices):
        PENDING = "pending"
        RUNNING = "running"
        PARKED = "parked"
        DONE = "done"

    job = models.ForeignKey(Job, models.CASCADE, related_name="parts", db_index=False)
    number = models.PositiveIntegerField(default=0)
    args = models.JSONField(default=dict)
    checkpoint = models.JSONField(default=dict)
    progress_done = models.BigIntegerField(default=0)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    # Pending: when it may start. Running: when its lease lapses. Always by the database's clock.
    due_at = models.DateTimeField(db_default=Now())
    # A fencing token: it rises at each claim, so that an earlier holder's writes are refused.
    attempt = models.PositiveIntegerField(default=0)
    delivery = models.TextField(blank=True)
    lapses = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_part_a_number")]
        indexes = [models.Index(fields=["state"], condition=Q(state__in=["pending", "running"]), name="open_parts")]

    def __str__(self) -> str:
        return f"Job {self.job_id}, part {self.number}"

    @property
    def attempt_name(self) -> str:
        """Names this attempt's database session and scratch folder."""
        return f"kbapp-part-{self.pk}-{self.attempt}"


class JobFile(models.Model):
    class Until(models.TextChoices):
        DOWNLOADED = "downloaded", "it has been downloaded"
        DELIVERED = "delivered", "it has been delivered"
        REPLACED = "replaced", "a later file takes its place"

    job = models.ForeignKey(Job, models.CASCADE, related_name="files", db_index=False)
    name = models.TextField()
    folded_name = FoldedField()
    key = models.TextField()
    size = models.BigIntegerField()
    rows = models.BigIntegerField(null=True)
    sha256 = models.CharField(max_length=64)
    # While this is set the job's files do not expire, and afterwards their days count from `released_at`.
    kept_until = models.CharField(max_length=10, choices=Until, blank=True, db_default="")
    released_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["job", "name"], name="one_file_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("jobs:download", args=[self.job_id, self.pk])

    @property
    def short_name(self) -> str:
        """Without the time that many names open with, for lists that show the time anyway."""
        return re.sub(TIME_IN_NAME, "", self.name)


class Upload(models.Model):
    """A user's file, kept in storage so that any worker can read it."""

    name = models.TextField()
    key = models.TextField()
    size = models.BigIntegerField()
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="uploads")
    last_used_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name
