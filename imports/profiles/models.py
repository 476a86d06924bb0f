from django.db import models
from django.db.models.functions import Lower


class Kind(models.TextChoices):
    JOB = "job", "Job profile"
    MATCH = "match", "Match profile"
    ACTION = "action", "Action profile"


class Profile(models.Model):
    """A profile that the library made. Read and write these through `library`, which adds the stock ones."""

    kind = models.TextField(choices=Kind)
    name = models.TextField()
    # The rest of a MatchSpec, an ActionSpec or a Pairing.
    definition = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint("kind", Lower("name"), name="profiles_one_name")]

    def __str__(self) -> str:
        return self.name
