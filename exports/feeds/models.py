"""Views of a Delivery's temporary table, so that an export can join it in one query.

Saved exports are jobs.Schedule rows, and streams are changes.Stream rows.
"""

from django.db import models

from changes.delivery import Delivery
from holdings.models import Holding, Package


class Delivered(models.Model):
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
