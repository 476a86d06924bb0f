from urllib.parse import urlencode

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from catalog.keys import AUTHORITY, BIB
from common.errors import InputError
from common.text import is_id
from jobs.models import Job

NOUNS = {BIB: "bibs", AUTHORITY: "authorities", "": "records"}


def search_page(record_type: str, **search: object) -> str:
    return f"{reverse(f'catalog:{NOUNS[record_type]}')}?{urlencode(search)}"


class SavedSearch(models.Model):
    """A named query that the whole library shares. Whatever uses it refers to its id, and follows its changes."""

    name = models.CharField(max_length=100)
    record_type = models.TextField("records", choices={BIB: "Bibs", AUTHORITY: "Authorities"}, default=BIB)
    query = models.TextField()
    saved_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    saved_at = models.DateTimeField(auto_now=True)

    class Meta:
        ordering = [Lower("name")]
        verbose_name_plural = "saved searches"
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="saved_search_name", violation_error_message="Another saved search has this name."
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return search_page(self.record_type, saved=self.pk)

    @classmethod
    def named(cls, key: str) -> "SavedSearch":
        """By its id or its name, which is never a number."""
        found = cls.objects.filter(**{"pk" if is_id(key) else "name__iexact": key}).first()
        if found is None:
            raise InputError(f"There is no saved search “{key}”. It may have been deleted.")
        return found


class ScanHits(models.Model):
    """The records that a scan found in one batch."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    record_ids = ArrayField(models.BigIntegerField())

    class Meta:
        verbose_name_plural = "scan hits"

    def __str__(self) -> str:
        return f"{len(self.record_ids)} records found by job {self.job_id}"
