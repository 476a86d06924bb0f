from datetime import timedelta
from uuid import uuid4

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from changes.models import Stream
from common.secret_addresses import absolute
from jobs.models import Job, Schedule
from transfers import addresses
from transfers.servers.models import Server

DEFAULT_PATTERN = "{name}_{date}_{time}_{number}"
# Long enough for a consumer that fetches monthly.
UNFETCHED_AFTER = timedelta(days=35)


class Destination(models.Model):
    """Its row is the lock on its deliveries."""

    class Kind(models.TextChoices):
        FOLDER = "folder", "A server or a folder"
        MAIL = "mail", "Mail, as a link"
        ADDRESS = "address", "A secret address, for a service that fetches"

    class Compression(models.TextChoices):
        NONE = "", "None"
        GZIP = "gzip", "gzip"
        ZIP = "zip", "ZIP"

    schedule = models.OneToOneField(Schedule, models.PROTECT, related_name="destination")
    kind = models.CharField(max_length=10, choices=Kind)
    server = models.ForeignKey(Server, models.PROTECT, null=True, related_name="destinations")
    # Without credentials, which are the server's.
    url = models.TextField(blank=True)
    recipients = ArrayField(models.TextField(), default=list)
    # The secrets in its address and links derive from this and the secret key, so a new one revokes them.
    salt = models.UUIDField(default=uuid4)
    pattern = models.TextField(default=DEFAULT_PATTERN)
    compression = models.CharField(max_length=4, choices=Compression, blank=True)

    last_number = models.PositiveIntegerField(default=0)
    arrived_at = models.DateTimeField(null=True)
    # Since when it has had a file that has not arrived.
    waiting_since = models.DateTimeField(null=True)
    # A run made no file, since an earlier file of changes had not arrived.
    owes_a_run = models.BooleanField(default=False)
    # The job that is sending.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    failure = models.TextField(blank=True)
    failures = models.PositiveIntegerField(default=0)
    retry_at = models.DateTimeField(null=True)
    owner_told_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.schedule.name

    def get_absolute_url(self) -> str:
        return reverse("feeds:saved_detail", args=[self.schedule_id])

    @property
    def is_pulled(self) -> bool:
        """Whether a file arrives by being downloaded."""
        return self.kind != self.Kind.FOLDER

    @property
    def place(self) -> str:
        """In words that hold no secret."""
        if self.kind == self.Kind.FOLDER:
            return addresses.shown(self.url).removeprefix("file://")
        return f"Mail to {', '.join(self.recipients)}" if self.kind == self.Kind.MAIL else "A secret address"

    @property
    def problem(self) -> str:
        if self.failure or not (self.is_pulled and self.waiting_since):
            return self.failure
        is_overdue = timezone.now() - self.waiting_since > UNFETCHED_AFTER
        return f"Nobody has fetched its file since {timezone.localdate(self.waiting_since)}." if is_overdue else ""

    def secret(self, scope: object = "") -> str:
        return salted_hmac("destination", f"{self.salt} {scope}", algorithm="sha256").hexdigest()[:40]

    def address(self, request: HttpRequest | None = None) -> str:
        if self.kind != self.Kind.ADDRESS:
            return ""
        return absolute(reverse("destinations:latest", args=[self.pk, self.secret()]), request)


class Delivery(models.Model):
    """The files of one run. A destination's deliveries leave in the order of their numbers."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting to be sent"
        OFFERED = "offered", "Waiting to be fetched"
        ARRIVED = "arrived"
        REPLACED = "replaced", "Replaced by a later one"

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="deliveries", db_index=False)
    number = models.PositiveIntegerField()
    export = models.OneToOneField(Job, models.CASCADE, related_name="delivery")
    is_of_changes = models.BooleanField(default=False)
    # Null once the stream is deleted or starts afresh: the file then belongs to a copy that is gone.
    stream = models.ForeignKey(Stream, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State)
    created_at = models.DateTimeField(default=timezone.now)
    # When the consumer may first have had some of it, after which nothing replaces it.
    begun_at = models.DateTimeField(null=True)
    arrived_at = models.DateTimeField(null=True)
    # The file names under which it last arrived.
    names = ArrayField(models.TextField(), default=list)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["destination", "number"], name="one_delivery_a_number")]

    def __str__(self) -> str:
        return f"Delivery {self.number}"

    @property
    def tone(self) -> str:
        return {"arrived": "success", "waiting": "warning", "offered": "info"}.get(self.state, "")

    @property
    def is_void(self) -> bool:
        """Whether applying it could put a consumer out of step."""
        return self.is_of_changes and (self.state == self.State.REPLACED or not (self.stream_id or self.state in OPEN))

    @property
    def secret(self) -> str:
        return self.destination.secret(self.export.uuid)

    @property
    def link(self) -> str:
        return absolute(reverse("destinations:link", args=[self.pk, self.secret]))


State = Delivery.State
OPEN = (State.WAITING, State.OFFERED)


class UnsentChanges(models.Model):
    """The changes in a delivery's files, to be consumed when it arrives. Parallel arrays, which only SQL reads.

    They outlast an arrival that is in doubt, so that the next file can repeat them.
    """

    delivery = models.OneToOneField(Delivery, models.CASCADE, primary_key=True, related_name="unsent")
    collection = models.BigIntegerField()
    item_ids = ArrayField(models.BigIntegerField())
    versions = ArrayField(models.IntegerField())
    types = ArrayField(models.TextField())

    def __str__(self) -> str:
        return f"Changes of {self.delivery}"
