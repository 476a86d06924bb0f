"""Streams and their markers.

Every collection of changes takes a number from one sequence, and so does every reset. Comparing
those numbers tells a stale change from a fresh one, and lets a reset leave the markers unwritten.
"""

from django.db import models
from django.db.models.functions import Lower

from changes.kinds import ItemKind, item_kind


class Stream(models.Model):
    name = models.CharField(max_length=200)
    items = models.CharField(max_length=50)  # the name of an ItemKind
    filter = models.TextField(blank=True)  # a query string that the kind understands
    created_at = models.DateTimeField(auto_now_add=True)
    consumed_at = models.DateTimeField(null=True)
    # A marker from before this collection counts as active, at version zero.
    reset_collection = models.BigIntegerField(default=0)
    # A change from before this collection can no longer be consumed.
    cleared_collection = models.BigIntegerField(default=0)

    class Meta:
        ordering = (Lower("name"),)
        constraints = (
            models.UniqueConstraint(
                Lower("name"),
                name="stream_name",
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


class Marker(models.Model):
    """The version of an item that a stream last consumed. Only changes.service writes these."""

    pk = models.CompositePrimaryKey("stream_id", "item_id")
    # No foreign-key trigger, which would triple the time of a first delivery.
    stream = models.ForeignKey(Stream, models.CASCADE, db_constraint=False, db_index=False, related_name="markers")
    item_id = models.BigIntegerField()
    collection = models.BigIntegerField()
    version = models.IntegerField()
    retired = models.BooleanField()

    def __str__(self) -> str:
        return f"Item {self.item_id} at version {self.version}"
