from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse

from accounts import audit
from accounts.models import User
from catalog.edits.patterns import MAX_NAME
from catalog.edits.rules import Rule, rules_from
from common.errors import InputError


class SavedRules(models.Model):
    """Rules under a name, shared by the library. Whatever uses them takes a copy."""

    name = models.CharField(max_length=MAX_NAME)
    rules = models.JSONField()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"), name="batch_one_name", violation_error_message="Other saved rules have this name."
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("batch:edit_rules", args=[self.pk])

    @classmethod
    def named(cls, name: str) -> "SavedRules":
        if found := cls.objects.filter(name__iexact=name.strip()).first():
            return found
        raise InputError(f"No saved rules are named “{name}”.")

    @property
    def parsed(self) -> tuple[Rule, ...]:
        return rules_from(self.rules)

    def discard(self, user: User) -> None:
        audit.record(user, "Deleted saved rules", self)
        self.delete()
