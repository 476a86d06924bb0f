from fnmatch import fnmatchcase
from typing import TypedDict

from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from common import secrets
from common.errors import InputError
from holdings.models import Package
from jobs.models import Job, Schedule, Upload
from transfers import addresses
from transfers.servers.models import Server

# In place of a job profile.
IDS_TO_DELETE = "ids-to-delete"


class Rule(TypedDict):
    pattern: str
    # Empty for a title list.
    profile: str


class Source(models.Model):
    class Kind(models.TextChoices):
        TITLE_LIST = "title_list", "A title list"
        MARC = "marc", "MARC files"
        OAI = "oai", "MARC records from an OAI-PMH repository"

    name = models.CharField(max_length=100)
    server = models.ForeignKey(Server, models.PROTECT, related_name="sources")
    encrypted_url = models.TextField()
    shown_url = models.TextField()
    # The schedule's owner is the source's, and gets mail about failures and holds.
    schedule = models.OneToOneField(Schedule, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=20, choices=Kind)
    # A list of `Rule`, in the order in which the files of one delivery load.
    rules = models.JSONField()
    approve_each = models.BooleanField(default=False)
    remove_loaded = models.BooleanField(default=False)

    # The names are used only until the first load has made the package.
    provider_name = models.TextField(blank=True)
    package_name = models.TextField(blank=True)
    package = models.ForeignKey(Package, models.SET_NULL, null=True, related_name="+")
    date_order = models.TextField(blank=True)
    encoding = models.TextField(blank=True)

    record_set = models.TextField(blank=True)
    complete = models.BooleanField(default=False)
    oai_set = models.TextField(blank=True)
    oai_prefix = models.TextField(blank=True)
    # The `from` of the next harvest: the repository's responseDate as the last one began.
    harvest_from = models.TextField(blank=True)

    checked_at = models.DateTimeField(null=True)
    # The last check that had no problem.
    reached_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(null=True)
    # When it counts as silent, unless it changes first.
    silent_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(Lower("name"), name="sources_one_a_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("sources:detail", args=[self.pk])

    @property
    def url(self) -> str:
        return secrets.decrypt(self.encrypted_url)

    @property
    def is_web(self) -> bool:
        return self.server.scheme in addresses.WEB

    @property
    def is_complete(self) -> bool:
        """Whether each file replaces the last."""
        return self.complete or self.kind == self.Kind.TITLE_LIST

    def rule_for(self, name: str) -> int | None:
        """The place of the first rule that fits. A web address is one file, which the first rule takes if none does."""
        fitting = (n for n, rule in enumerate(self.rules) if fnmatchcase(name.lower(), rule["pattern"].lower()))
        return next(fitting, 0 if self.is_web else None)

    def profile_for(self, name: str) -> str:
        if (place := self.rule_for(name)) is None:
            raise InputError("None of the source's patterns fits the file any longer.")
        return str(self.rules[place]["profile"])


class Arrival(models.Model):
    """One version of one file. A source's arrivals load in the order of their ids."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting its turn"
        LOADING = "loading"
        HELD = "held"
        FAILED = "failed"
        # Not data, such as a sign-in page. Each fetch looks at it again.
        REFUSED = "refused"
        LOADED = "loaded"
        UNCHANGED = "unchanged", "Same as an earlier file"
        DISCARDED = "discarded"

    source = models.ForeignKey(Source, models.CASCADE, related_name="arrivals")
    name = models.TextField()
    # `RemoteFile.stamp`: its size, time and ETag.
    stamp = models.TextField(blank=True)
    # Of the content, unpacked.
    digest = models.CharField(max_length=64, blank=True)
    size = models.BigIntegerField(default=0)
    # Whether the file lists the identifiers that an OAI-PMH repository has deleted.
    is_harvested_deletes = models.BooleanField(default=False)
    upload = models.ForeignKey(Upload, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    problem = models.TextField(blank=True)
    # Its load, or the dry run that awaits approval.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    arrived_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["state"], name="arrival_by_state")]

    def __str__(self) -> str:
        return self.name

    @property
    def tone(self) -> str:
        tones = {"loaded": "success", "held": "warning", "failed": "error", "refused": "error", "loading": "info"}
        return tones.get(self.state, "")


State = Arrival.State
# Fetched, and neither loaded nor given up.
OPEN = (State.WAITING, State.LOADING, State.HELD, State.FAILED)
TAKEN = (*OPEN, State.LOADED)
BLOCKING = (State.HELD, State.FAILED, State.REFUSED)


class Digest(models.Model):
    """A user who wants the daily mail."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    sent_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Digest for {self.user}"
