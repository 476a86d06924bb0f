"""What librarians attach to packages and holdings. Change these through holdings.annotating."""

from typing import ClassVar

from django.db import models
from django.db.models import Q
from django.db.models.functions import Lower
from django.utils import timezone

from holdings.models.holdings import Holding
from holdings.models.packages import Package


class Tag(models.Model):
    """The tags on offer. Packages and holdings hold the names themselves, for quick exports."""

    name = models.CharField(max_length=100)

    class Meta:
        ordering = ("name",)
        constraints = (
            models.UniqueConstraint(
                Lower("name"),
                name="tag_name",
                violation_error_message="There is already a tag with this name.",
            ),
        )

    def __str__(self) -> str:
        return self.name


class CustomLabel(models.Model):
    """The library's name for one of a holding's five custom values."""

    NUMBERS = (1, 2, 3, 4, 5)

    number = models.SmallIntegerField(primary_key=True)
    name = models.CharField(max_length=50)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def names(cls) -> dict[int, str]:
        named = dict(cls.objects.values_list("number", "name"))
        return {number: named.get(number) or f"Custom value {number}" for number in cls.NUMBERS}


class Agreement(models.Model):
    class Status(models.TextChoices):
        DRAFT = "Draft"
        REQUESTED = "Requested"
        IN_NEGOTIATION = "In negotiation", "In negotiation"
        ACTIVE = "Active"
        CLOSED = "Closed"

    name = models.CharField(max_length=255)
    status = models.CharField(max_length=20, choices=Status, default=Status.ACTIVE)
    start_date = models.DateField()

    class Meta:
        ordering = ("name", "id")

    def __str__(self) -> str:
        return self.name


class Attachment(models.Model):
    """Belongs to either a package or a holding."""

    package = models.ForeignKey(Package, models.CASCADE, null=True)
    holding = models.ForeignKey(Holding, models.DO_NOTHING, null=True, db_constraint=False)

    class Meta:
        abstract = True
        constraints: ClassVar[tuple[models.BaseConstraint, ...]] = (
            models.CheckConstraint(condition=Q(package=None) ^ Q(holding=None), name="%(class)s_has_one_owner"),
        )

    @property
    def owner(self) -> Package | Holding:
        owner = self.package or self.holding
        assert owner is not None
        return owner


class Note(Attachment):
    type = models.CharField(max_length=100, default="General note")
    title = models.CharField(max_length=255)
    content = models.TextField(blank=True, max_length=10_000)
    updated_at = models.DateTimeField(default=timezone.now)
    updated_by = models.TextField(blank=True)

    class Meta(Attachment.Meta):
        ordering = ("-updated_at", "-id")

    def __str__(self) -> str:
        return self.title


class AgreementLine(Attachment):
    agreement = models.ForeignKey(Agreement, models.CASCADE, related_name="lines")

    class Meta(Attachment.Meta):
        ordering = ("id",)
        constraints = (
            *Attachment.Meta.constraints,
            models.UniqueConstraint(fields=("agreement", "package"), name="agreement_package"),
            models.UniqueConstraint(fields=("agreement", "holding"), name="agreement_holding"),
        )

    def __str__(self) -> str:
        return f"{self.agreement} for {self.owner}"
