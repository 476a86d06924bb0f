from typing import Any

from django.db import models
from django.db.models.functions import Lower

from common.errors import InputError


class FieldSet(models.Model):
    """A named choice of fields, shared by the whole library."""

    name = models.CharField(max_length=100)
    # For each group of the picker, "all" or a list of keys.
    choices = models.JSONField()

    class Meta:
        ordering = (Lower("name"),)
        constraints = (models.UniqueConstraint(Lower("name"), name="field_set_name"),)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def choices_of(cls, name: str | None) -> dict[str, Any]:
        """The choices saved under a name, or none if no name is given."""
        if not name:
            return {}
        if saved := cls.objects.filter(name__iexact=name.replace("\0", "").strip()).first():
            return dict(saved.choices)
        raise InputError(f"No field set is called “{name}”.")
