"""What loads have done. Jobs are named by number alone, so that this outlives them."""

from django.db import models
from django.db.models import Q

from holdings import coverage
from holdings.columns import COLUMN_LABELS, RECORD_SEPARATOR
from holdings.models.holdings import Holding
from holdings.models.packages import Package


class StagedPackage(models.Model):
    """A package that a load's staged rows name. It may not exist until the load is published."""

    pk = models.CompositePrimaryKey("job_id", "ref")
    job_id = models.BigIntegerField()
    ref = models.BigIntegerField()
    provider_number = models.TextField()
    provider_name = models.TextField()
    number = models.TextField()
    name = models.TextField()

    def __str__(self) -> str:
        return self.name


class PackageLoad(models.Model):
    """What one job did to one package. A job that changed nothing in a package leaves no row."""

    job_id = models.BigIntegerField(db_index=True)
    package = models.ForeignKey(Package, models.CASCADE, related_name="loads")
    loaded_at = models.DateTimeField(db_index=True)
    added = models.IntegerField()
    updated = models.IntegerField()
    withdrawn = models.IntegerField()
    unchanged = models.IntegerField()

    def __str__(self) -> str:
        return f"Job {self.job_id} on {self.package}"


class HoldingChange(models.Model):
    class Kind(models.TextChoices):
        ADDED = "added"
        UPDATED = "updated", "Changed"
        WITHDRAWN = "withdrawn"

    pk = models.CompositePrimaryKey("job_id", "holding_id")
    job_id = models.BigIntegerField()
    holding = models.ForeignKey(Holding, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="changes")
    package = models.ForeignKey(Package, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    kind = models.TextField(choices=Kind)
    # For an update, the columns that differ, as {column: text}.
    old = models.JSONField(null=True)
    new = models.JSONField(null=True)

    class Meta:
        indexes = (models.Index(fields=("holding",), condition=~Q(kind="added"), name="change_holding"),)

    def __str__(self) -> str:
        return f"{self.holding} {self.kind}"

    def differences(self) -> list[tuple[str, str, str]]:
        """For pages: the label, old value and new value of each column that changed, in a title list's order."""
        old = self.old or {}
        return [
            (COLUMN_LABELS.get(name, name), _in_words(name, old[name]), _in_words(name, self.new[name]))
            for name in dict.fromkeys([*COLUMN_LABELS, *old])
            if name in old
        ]


def _in_words(column: str, text: str) -> str:
    cells = text.split(RECORD_SEPARATOR)
    if column == "date_last_issue_online":
        cells = [cell or coverage.PRESENT for cell in cells]
    elif column == "embargo_info":
        cells = [coverage.explain_embargo(cell) or "None" for cell in cells]
    return RECORD_SEPARATOR.join(cells)
