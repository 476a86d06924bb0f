"""Saved exports are jobs.Schedule rows, and streams are changes.Stream rows."""

from django.db import models

from changes.delivery import Delivery
from changes.models import Stream
from holdings.models import Holding, Package


class ConsumerAhead(models.Model):
    """A stream that came back from a backup, whose consumer may hold changes that were made after it."""

    stream = models.OneToOneField(Stream, models.CASCADE, primary_key=True, related_name="ahead")

    def __str__(self) -> str:
        return f"The consumer of {self.stream} is ahead"


class Delivered(models.Model):
    """A view of a Delivery's temporary table, so that an export can join it in one query."""

    type = models.TextField()

    class Meta:
        abstract = True
        managed = False
        db_table = Delivery.table


class DeliveredHolding(Delivered):
    item = models.OneToOneField(Holding, models.DO_NOTHING, primary_key=True, related_name="delivered")

    def __str__(self) -> str:
        return f"{self.type} holding {self.pk}"


class DeliveredPackage(Delivered):
    item = models.OneToOneField(Package, models.DO_NOTHING, primary_key=True, related_name="delivered")

    def __str__(self) -> str:
        return f"{self.type} package {self.pk}"
