from django.contrib.postgres.fields import ArrayField
from django.db import models

from jobs.models import Job


class StoredVerdict(models.Model):
    """The holdings to which an overlap job gave one verdict, in title order, for the page to leaf through."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="overlap_verdicts")
    verdict = models.TextField()
    holding_ids = ArrayField(models.BigIntegerField())

    def __str__(self) -> str:
        return f"{self.verdict} in {self.job}"
