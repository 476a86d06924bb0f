"""Who supplied which record. Rows of `Supply` are written by COPY, under the catalogue's lock."""

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse

from holdings.models import Package

MAX_NAME = 100


class RecordSetQuerySet(models.QuerySet["RecordSet"]):
    def named(self, name: str) -> "RecordSetQuerySet":
        return self.filter(name__iexact=name.strip())


class RecordSet(models.Model):
    """The records of one collection, such as an e-book package. It is their supplier."""

    name = models.CharField(max_length=MAX_NAME)
    package = models.ForeignKey(Package, models.SET_NULL, null=True, blank=True, related_name="+")
    # How many live records it has. Only `imports.suppliers.sizes` writes it.
    size = models.IntegerField(db_default=0, default=0, editable=False)

    objects = RecordSetQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="imports_one_set_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("imports:record_set", args=[self.pk])


class Supply(models.Model):
    """What one supplier last sent of one record. A new row supersedes the last, and an undo deletes it again.

    Most records have one supplier and no local edit, and need no row: their last imported version is the supplier's
    copy, and names its agency. Such a record in a set has a row with no digest, which only says so.
    """

    record_id = models.BigIntegerField(db_index=True)
    # Tells a record's copies apart. One supplier has several if it sends one title under several control numbers.
    slot = models.IntegerField()
    # The supplier is the record set, or else the agency.
    record_set = models.ForeignKey(
        RecordSet, models.PROTECT, null=True, db_constraint=False, db_index=False, related_name="supplies"
    )
    agency = models.TextField()
    # False once the supplier has withdrawn a record that others still supply.
    live = models.BooleanField()
    # The supplier with the highest rank gave the record its description.
    rank = models.IntegerField()
    # Of the copy as it was sent, after the profile's rules.
    digest = models.BinaryField(null=True)
    # The copy's bytes, or null if they equal the record's `version`.
    marc = models.BinaryField(null=True)
    version = models.IntegerField()
    # The job, if it wrote no version. Such a row goes when the job is undone, and any other when its version is.
    job_id = models.BigIntegerField(null=True)
    is_current = models.BooleanField()

    class Meta:
        verbose_name_plural = "supplies"
        indexes = [
            models.Index(
                fields=["record_set", "record_id"],
                condition=Q(record_set__isnull=False, is_current=True, live=True),
                name="imports_set_members",
            ),
            models.Index(fields=["job_id"], condition=Q(job_id__isnull=False), name="imports_supply_by_job"),
        ]

    def __str__(self) -> str:
        return f"{self.record_set or self.agency} for record {self.record_id}"
