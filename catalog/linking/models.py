"""Links are kept for each distinct heading, not for each field, so a bib costs an import one row.

Like the catalogue's own tables these have no foreign keys, and are written under its lock.
"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.db.models.functions import Length, Now

from catalog.headings import heading_text
from catalog.linking.headings import BibHeading
from catalog.linking.states import LINK_FIELDS, Link, State
from common.editing import Seen

USAGE_INDEX = "linking_usage_headings"


class Heading(models.Model):
    """A heading that some bib has or had. Rows stay when the last bib goes, and so do the decisions in them."""

    # These two come from `headings.identify`.
    id = models.BigIntegerField(primary_key=True)
    text = models.TextField()
    # The whole heading's filing key, and the length of the shortest start of it that a new authority could claim.
    key = models.TextField(db_collation="C")
    stem = models.SmallIntegerField()
    # The heading needs review, but is hidden because no bib has it.
    dormant = models.BooleanField(db_default=False)
    # The rest are explained in `states.Link`.
    state = models.SmallIntegerField(choices=State)
    authority_id = models.BigIntegerField(null=True)
    others = ArrayField(models.BigIntegerField(), null=True)
    depth = models.SmallIntegerField()
    anchor_id = models.BigIntegerField(null=True)
    decided_kind = models.TextField()
    rejected = ArrayField(models.BigIntegerField(), null=True)

    class Meta:
        indexes = [
            # A heading that is linked in full is found through its authority instead. See `usage.filed_under`.
            models.Index(
                fields=["key"], condition=~Q(state=State.LINKED) | Q(stem__lt=Length("key")), name="linking_open_key"
            ),
            models.Index(fields=["authority_id"], condition=Q(authority_id__isnull=False), name="linking_by_authority"),
            models.Index(fields=["id"], condition=Q(dormant=True), name="linking_dormant"),
            models.Index(
                fields=["state", "key", "id"], condition=Q(state__gt=State.LINKED, dormant=False), name="linking_review"
            ),
            models.Index(
                fields=["key", "id"],
                condition=Q(decided_kind__gt="") | Q(rejected__isnull=False),
                name="linking_decided",
            ),
        ]

    def __str__(self) -> str:
        return str(self.parsed)

    def seen(self, data: Mapping[str, Any] | None = None) -> Seen:
        """Lets a form tell whether someone has decided on this heading since its page was drawn."""
        return Seen(data, [self.decided_kind and self.anchor_id, self.rejected], f"seen-{self.pk}")

    @cached_property
    def parsed(self) -> BibHeading:
        return BibHeading.of(self.text)

    @property
    def link(self) -> Link:
        return Link(*(getattr(self, name) for name in LINK_FIELDS))


class Usage(models.Model):
    """The headings of a live bib."""

    bib_id = models.BigIntegerField(primary_key=True)
    headings = ArrayField(models.BigIntegerField())

    class Meta:
        # A long GIN pending list lets a large import update each entry less often. See `usage.flush_usage_index`.
        indexes = [GinIndex(fields=["headings"], name=USAGE_INDEX, gin_pending_list_limit=16384)]

    def __str__(self) -> str:
        return f"Headings of record {self.bib_id}"


class Cue(models.Model):
    """When an authority with this match key, filing key or `#id` is written, the heading is looked at again."""

    pk = models.CompositePrimaryKey("key", "heading_id")
    key = models.TextField(db_collation="C")
    heading_id = models.BigIntegerField()

    def __str__(self) -> str:
        return self.key


class HeadingChange(models.Model):
    """An authority's 1XX changed, or the authority was deleted, which leaves the new tag empty."""

    authority_id = models.BigIntegerField(db_index=True)
    old_key = models.TextField(db_collation="C")
    old_tag = models.TextField()
    old_content = models.TextField()
    new_tag = models.TextField()
    new_content = models.TextField()
    bibs_corrected = models.IntegerField(db_default=0)
    job_id = models.BigIntegerField(null=True)
    at = models.DateTimeField(db_default=Now())
    # The change was undone, or is itself an undo. Its old heading is then no former heading.
    undone = models.BooleanField(db_default=False)

    class Meta:
        indexes = [models.Index(fields=["old_key"], name="linking_former_key")]

    def __str__(self) -> str:
        return heading_text(self.old_content)


class Traits(models.Model):
    """For an authority that has any. See `headings.traits`."""

    authority_id = models.BigIntegerField(primary_key=True)
    letters = models.TextField()

    def __str__(self) -> str:
        return self.letters


class Form(models.Model):
    """Another way in which bibs give an authority's heading. See `headings.traits.other_forms`."""

    authority_id = models.BigIntegerField(db_index=True)
    # For a form of a former heading, the `HeadingChange` that ended it.
    change_id = models.BigIntegerField(null=True)
    key = models.TextField(db_collation="C")
    tag = models.TextField()
    content = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["key"], name="linking_form_key")]

    def __str__(self) -> str:
        return heading_text(self.content)


class DueHeading(models.Model):
    """A heading that a running job is to correct in its bibs."""

    pk = models.CompositePrimaryKey("heading_id", "job_id")
    heading_id = models.BigIntegerField()
    job_id = models.BigIntegerField(db_index=True)
    # The authority whose change brought this about.
    cause_id = models.BigIntegerField()
    # A `correcting.Target`.
    target = models.JSONField()

    def __str__(self) -> str:
        return f"Heading {self.heading_id} in job {self.job_id}"


class DueBib(models.Model):
    """A bib that has one of a job's due headings."""

    pk = models.CompositePrimaryKey("job_id", "bib_id")
    job_id = models.BigIntegerField()
    bib_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Record {self.bib_id} in job {self.job_id}"


class Decision(models.Model):
    """What a librarian decided about a heading, kept so that an undo can take it back."""

    heading_id = models.BigIntegerField(db_index=True)
    # The heading's `Link` before the decision.
    earlier = models.JSONField()
    # The authorities that it chose or turned down, and the versions that they had.
    authority_ids = ArrayField(models.BigIntegerField())
    authority_versions = ArrayField(models.IntegerField())
    # The job that carried it out or corrected its bibs, if any did.
    job_id = models.BigIntegerField(null=True, db_index=True)
    # The job whose undo took it back.
    taken_back_with = models.BigIntegerField(null=True, db_index=True)

    class Meta:
        indexes = [GinIndex(fields=["authority_ids"], name="linking_decision_authorities")]

    def __str__(self) -> str:
        return f"Decision on heading {self.heading_id}"


class Holdback(models.Model):
    """Why a bib still has a heading that was corrected elsewhere."""

    pk = models.CompositePrimaryKey("bib_id", "heading_id")
    bib_id = models.BigIntegerField()
    heading_id = models.BigIntegerField()
    reason = models.TextField()
    is_protected = models.BooleanField(db_default=False)
    # In place of a reason: the heading is the corrected one, and this is the content of an 880 that did not follow it.
    paired_field = models.TextField(db_default="")

    def __str__(self) -> str:
        return self.reason


class Original(models.Model):
    """The digest of a bib before we altered its headings, by which an import still knows the supplier's copy."""

    pk = models.CompositePrimaryKey("digest", "bib_id")
    digest = models.BinaryField()
    bib_id = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Earlier content of record {self.bib_id}"
