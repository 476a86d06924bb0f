from django.db import models
from django.db.models.functions import Lower, Now
from django.urls import reverse

from catalog.search.models import SavedSearch
from changes.models import Stream
from exports.marc.models import ExportProfile

WHOLE_FEED = ""


class Feed(models.Model):
    """An OAI-PMH repository. Its stream holds its choice of records."""

    name = models.CharField(max_length=100)
    stream = models.OneToOneField(Stream, models.PROTECT, related_name="oai_feed")
    # `exports.oai.feeds` refuses to let one that is in use be deleted.
    profile = models.ForeignKey(ExportProfile, models.DO_NOTHING, null=True, related_name="+")
    proxied = models.BooleanField(default=False)
    searches = models.ManyToManyField(SavedSearch, related_name="+")
    record_sets = models.BooleanField(default=True)
    contact = models.EmailField()
    # The middle part of its identifiers, which must outlast a move to another host.
    namespace = models.TextField()
    # Its address's secret: hashed to find it by, and encrypted to show to admins. Both are empty once it is revoked.
    secret_digest = models.TextField(db_index=True)
    encrypted_secret = models.TextField()
    created_at = models.DateTimeField(db_default=Now())
    # Until a harvester has taken everything again.
    restored_at = models.DateTimeField(null=True)

    # Only `catching_up` writes the rest.
    # The latest time that it has stamped or answered with. It never goes back, whatever the database's clock does.
    clock = models.DateTimeField(db_default=Now())
    # Fingerprints of the settings at the last catch-up: of the filter, of the profile, and of each set by its spec.
    choice_basis = models.TextField()
    contents_basis = models.TextField()
    set_bases = models.JSONField(default=dict)
    # How far into the journal its sets have been brought.
    sets_change_number = models.BigIntegerField(default=0)
    # Why it could not catch up.
    problem = models.TextField()

    class Meta:
        ordering = (Lower("name"),)
        constraints = (models.UniqueConstraint(Lower("name"), name="oai_feed_name"),)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("oai:feed", args=[self.pk])


class Entry(models.Model):
    """An item that is or was in a feed, or in one of its sets. All the entries of an item have the same stamp."""

    pk = models.CompositePrimaryKey("feed_id", "item_id", "spec")
    # No foreign-key trigger, which would slow the filling of a large feed.
    feed = models.ForeignKey(Feed, models.CASCADE, db_constraint=False, db_index=False, related_name="entries")
    item_id = models.BigIntegerField()
    # The datestamp, to the microsecond, so that each catch-up sorts after the last.
    stamp = models.DateTimeField()
    version = models.IntegerField()
    deleted = models.BooleanField()
    # A setSpec, or WHOLE_FEED.
    spec = models.TextField(db_collation="C")

    class Meta:
        verbose_name_plural = "entries"
        indexes = (models.Index(fields=["feed", "spec", "stamp", "item_id"], name="oai_entry_order"),)

    def __str__(self) -> str:
        return f"Item {self.item_id} of feed {self.feed_id}"


class Harvest(models.Model):
    """One list that a harvester asked for. It is only shown: no answer depends on it."""

    # No constraint, so that a request which is being answered as its feed is deleted does not crash.
    feed = models.ForeignKey(Feed, models.CASCADE, db_constraint=False, related_name="harvests")
    # Its User-Agent.
    harvester = models.TextField()
    arguments = models.JSONField()
    started_at = models.DateTimeField(db_default=Now())
    answered_at = models.DateTimeField(db_default=Now())
    records = models.BigIntegerField(default=0)
    deleted = models.BigIntegerField(default=0)
    is_complete = models.BooleanField(default=False)
    # The latest stamp that its last response could hold.
    reached = models.DateTimeField()
    problem = models.TextField()

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"Harvest {self.pk}"
