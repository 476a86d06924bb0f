"""What the jobs that change records leave behind. For the sake of COPY, no table has a foreign key constraint."""

from typing import Any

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
    # Of bibs that use a heading which was changed or decided on.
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


class Edit(models.Model):
    """What the catalogue needs to know of a job that has changed records."""

    class Nature(models.TextChoices):
        # It says what records should be, as an import does.
        CHANGE = "change"
        # Its corrections follow from links, so they can be worked out again.
        DECISION = "decision"
        # Its corrections are a librarian's choice for each bib.
        DIVISION = "division"
        UNDO = "undo"

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True, db_constraint=False, related_name="+")
    nature = models.TextField(choices=Nature)
    # `FieldPattern`s. The bibs that the job created or updated keep them.
    protections = models.JSONField(default=list)
    # It failed or was cancelled, so it may have left headings uncorrected.
    stopped = models.BooleanField(default=False)
    # For an undo, the job that it undoes.
    undoes = models.BigIntegerField(null=True)
    # Set when an undo of this job completes, even one that spared some records.
    undone_by = models.BigIntegerField(null=True)
    # The job that pruned it. Its log is gone, but for the corrections, and it can no longer be undone.
    pruned_by = models.BigIntegerField(null=True)

    def __str__(self) -> str:
        return f"Edit by job {self.job_id}"


class LogEntry(OfJob):
    """What became of one record. Its diff is worked out from the two versions when it is shown."""

    pk = models.CompositePrimaryKey("job", "position")
    # From 1. In an import it is the place in the file, and corrected bibs are numbered on from there.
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
    # Both are set when this entry wrote a version, and the one before a creation is 0. An unchanged entry with an old
    # version confirms it: the job would have written that version, had it not been there.
    old_version = models.IntegerField(null=True)
    new_version = models.IntegerField(null=True)
    candidates = ArrayField(models.BigIntegerField(), null=True)
    # A record that was repaired or not loaded, as it came. Only the job's own kind can read it.
    original = models.BinaryField(null=True)
    unmatched = models.BooleanField(default=False)
    # In an import, which of the record's suppliers' copies the incoming one is, where that is known.
    slot = models.IntegerField(null=True)

    class Meta:
        db_table = "imports_logentry"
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


class IdRangesField(models.Field[Any, Any]):
    def db_type(self, connection: object) -> str:
        return "int8multirange"


class CompactEntries(models.Model):
    """What is left of log entries that differed only in their records. See `catalog.edits.compacting`."""

    # Of the next three, so that jobs which found the same share one row.
    digest = models.UUIDField(primary_key=True)
    outcome = models.TextField(choices=Outcome, db_collation="C")
    # The `old_version` of entries that wrote nothing.
    found_version = models.IntegerField(null=True)
    record_ids = IdRangesField()
    job_ids = ArrayField(models.BigIntegerField())

    class Meta:
        verbose_name_plural = "compact entries"

    def __str__(self) -> str:
        return f"Records {self.outcome} by jobs {self.job_ids}"


class DryRunVersion(OfJob):
    """A version that a dry run would have written."""

    pk = models.CompositePrimaryKey("job", "record_id", "version")
    record_id = models.BigIntegerField()
    version = models.IntegerField()
    marc = models.BinaryField()

    class Meta:
        db_table = "imports_draft"

    def __str__(self) -> str:
        return f"Version {self.version} of record {self.record_id} in job {self.job_id}"
