"""Streams, their markers, and the journal and bookmarks that spare comparing them all.

Every collection of changes takes a number from one sequence, and so does every reset. Comparing
those numbers tells a stale change from a fresh one, and lets a reset leave the markers unwritten.
"""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower, Now

from changes.kinds import ItemKind, item_kind

# Above every change number, so that a write counts as recent until it has one.
UNNUMBERED = 2**63 - 1


class PeoplesStreams(models.Manager["Stream"]):
    def get_queryset(self) -> models.QuerySet["Stream"]:
        return super().get_queryset().filter(is_internal=False)


class Stream(models.Model):
    name = models.CharField(max_length=200)
    items = models.CharField(max_length=50)  # the name of an ItemKind
    filter = models.TextField(blank=True)  # a query string that the kind understands
    created_at = models.DateTimeField(auto_now_add=True)
    consumed_at = models.DateTimeField(null=True)
    # A marker from before this collection counts as not retired and at version 0, so its item is sent again.
    reset_collection = models.BigIntegerField(default=0)
    # A change from before this collection can no longer be consumed.
    cleared_collection = models.BigIntegerField(default=0)
    # Another part of kbapp consumes it, and would miss whatever a person or a script took from it.
    is_internal = models.BooleanField(db_default=False, default=False)

    objects = PeoplesStreams()
    with_internal = models.Manager["Stream"]()

    class Meta:
        ordering = (Lower("name"),)
        constraints = (
            models.UniqueConstraint(
                Lower("name"),
                name="stream_name",
                condition=models.Q(is_internal=False),
                violation_error_message="There is already a stream with this name.",
            ),
        )

    def __str__(self) -> str:
        return self.name

    @property
    def kind(self) -> ItemKind:
        return item_kind(self.items)

    @property
    def filter_in_words(self) -> str:
        return self.kind.describe(self.filter)

    @property
    def items_in_words(self) -> str:
        return "; ".join(filter(None, [self.kind.label, self.filter_in_words]))


class Marker(models.Model):
    """The version of an item that a stream last consumed. Only changes.sql.mark writes these."""

    pk = models.CompositePrimaryKey("stream_id", "item_id")
    # No foreign-key trigger, which would triple the time of a first delivery.
    stream = models.ForeignKey(Stream, models.CASCADE, db_constraint=False, db_index=False, related_name="markers")
    item_id = models.BigIntegerField()
    collection = models.BigIntegerField()
    version = models.IntegerField()
    retired = models.BooleanField()

    def __str__(self) -> str:
        return f"Item {self.item_id} at version {self.version}"


class JournalEntry(models.Model):
    """The rows that one statement wrote. See changes.journal."""

    # What the ids are of, such as `holdings`.
    topic = models.TextField()
    number = models.BigIntegerField(db_default=UNNUMBERED, db_index=True)
    noted_at = models.DateTimeField(db_default=Now(), db_index=True)
    size = models.IntegerField()
    item_ids = ArrayField(models.BigIntegerField())
    # Each item's version before the write, or 0 if it is new. Null in the entries that triggers add.
    earlier_versions = ArrayField(models.IntegerField(), null=True)
    # In an entry about markers: the collection whose changes were consumed.
    collection = models.BigIntegerField(null=True)

    class Meta:
        verbose_name_plural = "journal entries"

    def __str__(self) -> str:
        return f"{self.size} {self.topic}"


class Bookmark(models.Model):
    """What a collection found. Any other item is in step with its marker, unless a later journal entry names it.

    That stays true whatever happens next, so bookmarks are never updated, and deleting one only costs time.
    """

    collection = models.BigIntegerField(primary_key=True)
    # No foreign-key trigger, which would make a preview wait for a delivery's lock on the stream.
    stream = models.ForeignKey(Stream, models.CASCADE, db_constraint=False, related_name="+")
    # A digest of the filter and all else that decides what is pending.
    scope = models.TextField()
    change_number = models.BigIntegerField()
    found = models.IntegerField()
    # Null if they were too many to list. It is then of use only once they have all been consumed.
    item_ids = ArrayField(models.BigIntegerField(), null=True)
    made_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"{self.found} pending at change {self.change_number}"
