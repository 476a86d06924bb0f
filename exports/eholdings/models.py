from typing import Self

from django.db import models
from django.db.models.functions import Lower

from accounts.models import User
from common.errors import InputError


class AbstractFieldSet(models.Model):
    """A named choice of fields, shared by the whole library."""

    name = models.CharField(max_length=100)
    # For each group of the picker, "all" or a list of keys.
    choices = models.JSONField()
    saved_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = (Lower("name"),)
        abstract = True

    def __str__(self) -> str:
        return self.name

    @classmethod
    def named(cls, name: str) -> Self:
        if saved := cls._default_manager.filter(name__iexact=name.replace("\0", "").strip()).first():
            return saved
        raise InputError(f"No field set is called “{name}”.")


class FieldSet(AbstractFieldSet):
    """Of packages and titles."""

    class Meta(AbstractFieldSet.Meta):
        constraints = (models.UniqueConstraint(Lower("name"), name="field_set_name"),)
