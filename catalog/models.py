"""The catalogue's tables. Write them through `catalog.store`, which keeps them in step.

They have no foreign keys and few indexes, since an import pays for each one on every record.
"""

from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models.functions import Now
from django.urls import reverse

from catalog.headings import HEADING_TYPES, heading_text
from catalog.keys import AUTHORITY, RECORD_TYPES, KeySpec
from catalog.marc import stored
from catalog.marc.record import Record as MarcRecord


class Content(models.Model):
    """One version of a record."""

    version = models.IntegerField()
    # The bytes that an export writes, 999 ff included.
    marc = models.BinaryField()
    # Of the bytes without 999 ff.
    digest = models.BinaryField()
    # Leader/05 says so.
    deleted = models.BooleanField()
    # From discovery: the bib has the field `suppression.MARK`.
    suppressed = models.BooleanField(db_default=False)
    # Its creation was undone. It is deleted too, and only change streams still see it.
    undone = models.BooleanField()
    # An instance with no MARC source, whose bytes `catalog.instances` generates.
    generated = models.BooleanField()
    # The job that wrote this version; none when a person did. The job may have been purged.
    job_id = models.BigIntegerField(null=True)
    saved_at = models.DateTimeField(db_default=Now())

    class Meta:
        abstract = True

    @property
    def is_pruned(self) -> bool:
        return not self.marc

    def parsed(self) -> MarcRecord:
        return stored.decode(bytes(self.marc))


class RecordQuerySet(models.QuerySet["Record"]):
    def live(self) -> "RecordQuerySet":
        return self.filter(deleted=False)

    def existing(self) -> "RecordQuerySet":
        """Live and deleted records, without those whose creation was undone."""
        return self.filter(undone=False)

    def written_by(self, job_id: int) -> "RecordQuerySet":
        """The records that a job created or changed, whatever has happened to them since."""
        ids = models.Func("record_ids", function="unnest", output_field=models.BigIntegerField())
        return self.filter(id__in=JobWrite.objects.filter(job_id=job_id).values_list(ids))


class Record(Content):
    """The current version of a bib or an authority. Rows are never erased."""

    # A migration makes its index cover `record_type`, `deleted`, `undone` and `version`.
    id = models.BigAutoField(primary_key=True)
    record_type = models.TextField(choices=RECORD_TYPES)
    uuid = models.UUIDField("UUID (999 ff $i)")
    source_uuid = models.UUIDField("source record UUID (999 ff $s)")
    # The title or the heading.
    label = models.TextField()
    # Checksums of the record's rows in the three index tables, and of its extras; see `Prepared`.
    checksums = models.BinaryField()

    objects = RecordQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["digest"], name="catalog_record_digest"),
            models.Index(fields=["id"], condition=models.Q(suppressed=True), name="catalog_record_suppressed"),
            # For `changed` in a query. A batch shares one time, so deduplication keeps it small and cheap to append to.
            models.Index(fields=["saved_at"], name="catalog_record_saved_at"),
        ]
        # They cover what an export needs to resolve a list of millions without reading a record.
        constraints = [
            models.UniqueConstraint(
                fields=[column],
                include=["id", "record_type", "deleted", "undone"],
                name=f"catalog_record_{column}",
            )
            for column in ("uuid", "source_uuid")
        ]

    def __str__(self) -> str:
        return self.label or ("[No heading]" if self.record_type == AUTHORITY else "[No title]")

    def get_absolute_url(self) -> str:
        return reverse("catalog:record", args=[self.id])


class RecordVersion(Content):
    """A version that a later one has replaced. Pruning empties its `marc`, and leaves the row."""

    pk = models.CompositePrimaryKey("record_id", "version")
    record_id = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["digest"], name="catalog_version_digest")]

    def __str__(self) -> str:
        return f"Version {self.version} of record {self.record_id}"


class JobWrite(models.Model):
    """The records that a job wrote in one batch: an index by job at the cost of a row a batch."""

    job_id = models.BigIntegerField(db_index=True)
    record_ids = ArrayField(models.BigIntegerField())

    def __str__(self) -> str:
        return f"{len(self.record_ids)} records written by job {self.job_id}"


class KeyIndex(models.Model):
    """A key spec beyond the stock ones. Writes keep its keys current as soon as this row exists."""

    record_type = models.TextField(choices=RECORD_TYPES)
    definition: "models.JSONField[dict[str, Any]]" = models.JSONField()
    # The records up to this id have their keys.
    built_to = models.BigIntegerField(default=0)
    ready = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record_type", "definition"], name="catalog_one_index")]

    def __str__(self) -> str:
        return f"{self.spec} of {self.get_record_type_display().lower()} records"

    @property
    def spec(self) -> KeySpec:
        return KeySpec(**self.definition)


class MatchKey(models.Model):
    """A string from `keys.filed_keys`. Deleted records keep their keys, so that they can come back."""

    pk = models.CompositePrimaryKey("key", "record_id")
    key = models.TextField(db_collation="C")
    record_id = models.BigIntegerField()

    def __str__(self) -> str:
        return self.key


class AuthorityHeading(models.Model):
    """A 1XX, 4XX or 5XX of a live authority. Fields that differ only in accents share one row."""

    pk = models.CompositePrimaryKey("key", "record_id", "tag")
    # From `headings.heading_key`.
    key = models.TextField(db_collation="C")
    tag = models.TextField(db_collation="C")
    content = models.TextField()
    # Only a 1XX has these two, which spare linking a second look-up. See `headings.vocabulary` and `is_doubtful`.
    vocabulary = models.TextField(db_default="")
    doubtful = models.BooleanField(db_default=False)
    record_id = models.BigIntegerField()

    class Meta:
        db_table = "catalog_heading"
        indexes = [models.Index(fields=["record_id"], name="catalog_heading_record")]

    def __str__(self) -> str:
        return heading_text(self.content)


class SearchEntry(models.Model):
    """What search filters by. It is apart from the record so that a scan reads no MARC."""

    record = models.OneToOneField(
        Record, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="entry"
    )
    record_type = models.TextField(choices=RECORD_TYPES, db_collation="C")
    deleted = models.BooleanField()
    # These four are for authorities.
    heading_type = models.TextField(choices=HEADING_TYPES, blank=True)
    source_file = models.TextField(blank=True)
    thesaurus = models.TextField(blank=True)
    # A matching heading alone does not make a link; see `headings.is_doubtful`.
    doubtful = models.BooleanField()
    # From `catalog.words`, with a word for each filter, so that one index serves every search.
    words = SearchVectorField()

    class Meta:
        indexes = [
            GinIndex(fields=["words"], name="catalog_searchentry_words"),
            models.Index(fields=["record_type", "record"], name="catalog_searchentry_type"),
        ]

    def __str__(self) -> str:
        return f"Search entry of record {self.record_id}"
