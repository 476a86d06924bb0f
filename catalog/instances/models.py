"""Instances with no MARC source. Each has a `Record` with its UUID, which holds the generated MARC."""

from typing import Any

from django.db import models


class Instance(models.Model):
    id = models.BigAutoField(primary_key=True)
    uuid = models.UUIDField(unique=True)
    # An `InstanceData`, without the values that are empty.
    data: "models.JSONField[dict[str, Any]]" = models.JSONField()
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.data["title"])

    @property
    def hrid(self) -> str:
        return self.data.get("hrid") or f"kb{self.id:010}"


class TitleLink(models.Model):
    """An instance names a record as its earlier or later title. The record may not be loaded yet."""

    instance_uuid = models.UUIDField(db_index=True)
    other_uuid = models.UUIDField(db_index=True)
    other_is_earlier = models.BooleanField()
    # The import that made the other record was undone, so the link waits for it to be imported again.
    other_is_undone = models.BooleanField(db_default=False)

    class Meta:
        indexes = [models.Index(fields=["other_uuid"], condition=models.Q(other_is_undone=True), name="waiting_links")]

    def __str__(self) -> str:
        return f"{self.instance_uuid} {'follows' if self.other_is_earlier else 'precedes'} {self.other_uuid}"


class LoadNote(models.Model):
    """A line of a running load's report. The report becomes a file when the load ends."""

    id = models.BigAutoField(primary_key=True)
    job_id = models.BigIntegerField(db_index=True)
    line = models.BigIntegerField()
    title = models.TextField()
    outcome = models.TextField()
    reason = models.TextField()

    def __str__(self) -> str:
        return f"Line {self.line}: {self.reason}"
