from datetime import UTC, date, datetime
from typing import TypedDict

from django.db import models
from django.db.models import QuerySet
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from common import bulk
from holdings.models import Package, Provider, Source
from jobs.models import UNFINISHED, Job, Schedule

SYNC_KIND = "sync_holdings"
FETCH_KIND = "fetch_details"


class SyncParams(TypedDict):
    connection: int
    full: bool


class FetchParams(TypedDict):
    connection: int
    packages: list[str]  # by the vendor's ids, such as 19-3964


class Connection(models.Model):
    """One library's account at HoldingsIQ."""

    class Strategy(models.TextChoices):
        AUTOMATIC = "automatic", "Automatic"
        DELTAS = "deltas", "Transactions and deltas"
        CLASSIC = "classic", "Classic snapshot"

    name = models.CharField(max_length=100)
    source = models.OneToOneField(Source, models.PROTECT, related_name="connection")
    url = models.CharField("URL", max_length=200, default="https://api.ebsco.io")
    customer_id = models.CharField("customer ID", max_length=100)
    encrypted_key = models.TextField()
    strategy = models.CharField(max_length=20, choices=Strategy, default=Strategy.AUTOMATIC)
    daily_quota = models.PositiveIntegerField(default=30_000)
    schedule = models.OneToOneField(Schedule, models.SET_NULL, null=True, related_name="+")

    # Written in the same commit as the holdings that they describe.
    transaction_id = models.TextField(blank=True)
    holding_count = models.IntegerField(default=0)
    row_count = models.IntegerField(default=0)
    synced_at = models.DateTimeField(null=True)  # when the vendor took the snapshot

    # When the vendor made the last snapshot that a sync loaded or turned down.
    last_snapshot_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="connection_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("holdingsiq:connection", args=[self.pk])

    @property
    def jobs(self) -> QuerySet[Job]:
        return Job.objects.filter(kind__in=[SYNC_KIND, FETCH_KIND], params__connection=self.pk)

    @property
    def unfinished_jobs(self) -> QuerySet[Job]:
        return self.jobs.filter(status__in=UNFINISHED).order_by("pk")

    @property
    def syncs(self) -> QuerySet[Job]:
        """Newest first."""
        return self.jobs.filter(kind=SYNC_KIND).order_by("-pk")

    @property
    def current_sync(self) -> Job | None:
        return self.unfinished_jobs.filter(kind=SYNC_KIND).first()

    @property
    def packages(self) -> QuerySet[Package]:
        return Package.objects.filter(provider__source=self.source_id)

    @property
    def requests_today(self) -> int:
        return sum(self.requests.filter(day=_today()).values_list("count", flat=True))

    def count_requests(self, count: int) -> None:
        if count:
            bulk.execute(
                """INSERT INTO holdingsiq_dailyrequests AS used (connection_id, day, count) VALUES (%s, %s, %s)
                   ON CONFLICT (connection_id, day) DO UPDATE SET count = used.count + excluded.count""",
                [self.pk, _today(), count],
            )

    def note(self, **fields: object) -> None:
        """Save these fields alone, so that a sync and an admin's edit do not undo each other."""
        Connection.objects.filter(pk=self.pk).update(**fields)


def _today() -> date:
    """The vendor does not say when its day starts, so this is the UTC one."""
    return datetime.now(UTC).date()


class DailyRequests(models.Model):
    pk = models.CompositePrimaryKey("connection_id", "day")
    connection = models.ForeignKey(Connection, models.CASCADE, related_name="requests", db_index=False)
    day = models.DateField()
    count = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.count} requests on {self.day}"


class DeltaRow(models.Model):
    """A downloaded row of a delta report, kept until all of its holding's rows can be read together."""

    job_id = models.BigIntegerField(db_index=True)
    holding = models.TextField(db_collation="C")
    row = models.TextField()

    def __str__(self) -> str:
        return self.holding


class FetchedPackage(models.Model):
    """What the last fetch learnt of a package, beyond what the package itself keeps."""

    package = models.OneToOneField(Package, models.CASCADE, primary_key=True, related_name="fetched")
    # EBSCO's values of the package's fields, including those that a librarian has overridden.
    settings = models.JSONField(default=dict)
    # How many of the titles that EBSCO counts in it were in neither its list nor a snapshot.
    missing_titles = models.IntegerField(default=0)

    def __str__(self) -> str:
        return f"EBSCO's settings of {self.package}"


class Renaming(models.Model):
    """EBSCO's new name for a package, or for a provider. Its job is named by number alone, to outlive it."""

    job_id = models.BigIntegerField(db_index=True)
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="+")
    package = models.ForeignKey(Package, models.CASCADE, null=True, related_name="renamings")
    old = models.TextField()
    new = models.TextField()
    renamed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.old} is now {self.new}"

    @property
    def subject(self) -> str:
        return "Package" if self.package_id else "Provider"
