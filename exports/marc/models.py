from django.db import models
from django.db.models.functions import Lower

from exports.eholdings.models import AbstractFieldSet


class ExportProfile(models.Model):
    """What to change in, and leave out of, exported records. Each run takes a copy of these rules."""

    name = models.CharField(max_length=100)
    dropped_tags = models.CharField(
        "fields to leave out",
        max_length=1000,
        blank=True,
        help_text="Tags, with X for any character: 590, 85X, 9XX.",
    )
    drop_identifiers = models.BooleanField(
        "leave out 999 ff",
        default=False,
        help_text="This catalogue's own UUIDs. Other 999 fields stay.",
    )
    # For `catalog.edits.rules`. They apply before any field is left out.
    rules = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="marc_export_profile_name",
                violation_error_message="Another export profile has this name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def left_out(self) -> str:
        return ", ".join(filter(None, [self.dropped_tags, "999 ff" * self.drop_identifiers]))


class RecordFieldSet(AbstractFieldSet):
    class Meta(AbstractFieldSet.Meta):
        constraints = (models.UniqueConstraint(Lower("name"), name="record_field_set_name"),)


class Slice(models.Model):
    """A run of the records that a part will write. Kept only while its job runs."""

    job_id = models.BigIntegerField()
    part = models.PositiveIntegerField()
    # 64-bit record ids, as array.tobytes() gives them.
    record_ids = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["job_id", "part"], name="marc_export_slice_part")]

    def __str__(self) -> str:
        return f"Slice of part {self.part} of job {self.job_id}"


class Problem(models.Model):
    """An ID that was not exported, or whose record is suppressed. Kept until its job has written the report."""

    pk = models.CompositePrimaryKey("job_id", "position")
    job_id = models.BigIntegerField()
    position = models.BigIntegerField()
    sheet = models.TextField()
    line = models.BigIntegerField()
    text = models.TextField()
    outcome = models.TextField()
    reason = models.TextField()

    def __str__(self) -> str:
        return f"Line {self.line}: {self.reason}"
