"""What imports leave behind. Rows are written by COPY, so no table has a foreign key constraint."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from catalog.keys import RECORD_TYPES
from jobs.models import Job


class Outcome(models.TextChoices):
    CREATED = "created"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    DELETED = "deleted"
    SKIPPED = "skipped"
    AMBIGUOUS = "ambiguous"
    FAILED = "failed"
    # Of bibs that use a heading which the file changed.
    CORRECTED = "corrected", "Bib corrected"
    NOT_CORRECTED = "not_corrected", "Bib not corrected"
    # Of an undo.
    RESTORED = "restored"


_TONES = {
    **dict.fromkeys([Outcome.CREATED, Outcome.RESTORED], "success"),
    **dict.fromkeys([Outcome.UPDATED, Outcome.DELETED, Outcome.CORRECTED], "info"),
    **dict.fromkeys([Outcome.AMBIGUOUS, Outcome.NOT_CORRECTED], "warning"),
    Outcome.FAILED: "error",
}


class OfJob(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, db_constraint=False, db_index=False, related_name="+")

    class Meta:
        abstract = True


class LogEntry(OfJob):
    """What became of one record. Its diff is worked out from the two versions when it is shown."""

    pk = models.CompositePrimaryKey("job", "position")
    # In the file, from 1. Corrected bibs are numbered on after the file's last record.
    position = models.IntegerField()
    outcome = models.TextField(choices=Outcome, db_collation="C")
    record_type = models.TextField(choices=RECORD_TYPES, blank=True)
    label = models.TextField(blank=True)
    matched_on = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    # One a line.
    warnings = models.TextField(blank=True)
    # Negative for a record that a dry run would create.
    record_id = models.BigIntegerField(null=True)
    # Set when this entry wrote a version. The one before a creation is 0.
    old_version = models.IntegerField(null=True)
    new_version = models.IntegerField(null=True)
    candidates = ArrayField(models.BigIntegerField(), null=True)
    # The packed frame of a record that was repaired or not loaded.
    original = models.BinaryField(null=True)
    unmatched = models.BooleanField(default=False)

    class Meta:
        verbose_name_plural = "log entries"
        indexes = [
            models.Index(fields=["job", "outcome", "position"], name="imports_log_by_outcome"),
            models.Index(fields=["job", "position"], condition=~Q(warnings=""), name="imports_log_warned"),
            models.Index(fields=["job", "position"], condition=Q(unmatched=True), name="imports_log_unmatched"),
            models.Index(
                fields=["job", "record_id"], condition=Q(new_version__isnull=False), name="imports_log_written"
            ),
        ]

    def __str__(self) -> str:
        return self.label or f"Record {self.position:,}"

    @property
    def warning_list(self) -> list[str]:
        return self.warnings.split("\n") if self.warnings else []

    @property
    def tone(self) -> str:
        return _TONES.get(Outcome(self.outcome), "")

    @property
    def stored_id(self) -> int | None:
        return self.record_id if self.record_id and self.record_id > 0 else None


class Draft(OfJob):
    """A version that a dry run would have written."""

    pk = models.CompositePrimaryKey("job", "record_id", "version")
    record_id = models.BigIntegerField()
    version = models.IntegerField()
    record_type = models.TextField(choices=RECORD_TYPES)
    marc = models.BinaryField()
    digest = models.BinaryField()
    deleted = models.BooleanField()
    label = models.TextField()

    def __str__(self) -> str:
        return self.label


class DraftKey(OfJob):
    """A match key of a record's latest draft, so that later batches of the dry run find it."""

    pk = models.CompositePrimaryKey("job", "key", "record_id")
    key = models.TextField(db_collation="C")
    record_id = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["job", "record_id"], name="imports_draftkey_record")]

    def __str__(self) -> str:
        return self.key
