"""A holding is one wide row that loads write, with two sparse rows beside it that they never touch.

These tables take a million rows in one transaction, so they have few indexes and no foreign-key
triggers. That is safe because packages and holdings are never erased.
"""

# ruff: noqa: DJ001 - null ("not set") and "" differ in a customisation.

from typing import Any, Self

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from holdings.columns import KBART_COLUMNS
from holdings.models.packages import AccessStatusType, Package


class ResourceType(models.TextChoices):
    """FOLIO's publication types: the value of its filter, and the label that is stored."""

    AUDIOBOOK = "audiobook", "Audiobook"
    BOOK = "book", "Book"
    BOOK_SERIES = "bookseries", "Book Series"
    DATABASE = "database", "Database"
    JOURNAL = "journal", "Journal"
    NEWSLETTER = "newsletter", "Newsletter"
    NEWSPAPER = "newspaper", "Newspaper"
    PROCEEDINGS = "proceedings", "Proceedings"
    REPORT = "report", "Report"
    STREAMING_AUDIO = "streamingaudio", "Streaming Audio"
    STREAMING_VIDEO = "streamingvideo", "Streaming Video"
    THESIS = "thesisdissertation", "Thesis & Dissertation"
    WEBSITE = "website", "Website"
    UNSPECIFIED = "unspecified", "Unspecified"


# Books and the like, which one either has or has not.
WHOLE_WORKS = tuple(
    str(ResourceType[name].label) for name in ("AUDIOBOOK", "BOOK", "STREAMING_AUDIO", "STREAMING_VIDEO", "THESIS")
)


class HoldingQuerySet(models.QuerySet["Holding"]):
    def with_version(self) -> Self:
        """Annotate `version`, which rises whenever the holding's exported row changes.

        It is a sum so that renaming a package does not rewrite each of its holdings.
        """
        return self.annotate(version=F("own_version") + F("package__titles_version"))

    def of_package(self, package: Package | int | None) -> Self:
        """Those of one package, or with None of all."""
        return self.filter(package=package) if package else self.all()

    def in_title_order(self) -> Self:
        return self.order_by("sort_title", "id")


class Holding(models.Model):
    """One title in one package, as its source describes it. Only holdings.loading writes these."""

    package = models.ForeignKey(
        Package, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="holdings"
    )
    # What the source knows the title by within the package.
    key = models.TextField(db_collation="C")
    # The digest and the number of its distinct source rows.
    digest = models.BigIntegerField()
    row_count = models.IntegerField()
    # False for a title that the vendor offers but does not list among the library's holdings.
    held = models.BooleanField(db_default=True)
    withdrawn = models.BooleanField(db_default=False)
    own_version = models.IntegerField(db_default=1)

    # The source row with the earliest coverage.
    publication_title = models.TextField()
    print_identifier = models.TextField()
    online_identifier = models.TextField()
    date_first_issue_online = models.TextField()
    num_first_vol_online = models.TextField()
    num_first_issue_online = models.TextField()
    date_last_issue_online = models.TextField()
    num_last_vol_online = models.TextField()
    num_last_issue_online = models.TextField()
    title_url = models.TextField()
    first_author = models.TextField()
    title_id = models.TextField()
    embargo_info = models.TextField()
    coverage_depth = models.TextField()
    notes = models.TextField()
    publisher_name = models.TextField()
    publication_type = models.TextField()
    date_monograph_published_print = models.TextField()
    date_monograph_published_online = models.TextField()
    monograph_volume = models.TextField()
    monograph_edition = models.TextField()
    first_editor = models.TextField()
    parent_publication_title_id = models.TextField()
    preceding_publication_title_id = models.TextField()
    access_type = models.TextField()
    extra = models.JSONField(null=True)
    # Its other rows, each an object with the names above.
    further_rows = models.JSONField(null=True)

    # Worked out from the source rows, ready to search and export.
    sort_title = models.TextField(db_collation="C")
    terms = SearchVectorField()
    identifier_keys = ArrayField(models.BigIntegerField())
    resource_type = models.TextField()
    issn_print = models.TextField()
    issn_online = models.TextField()
    isbn_print = models.TextField()
    isbn_online = models.TextField()
    managed_coverage = models.TextField()
    managed_embargo = models.TextField()
    # Alternate titles and subjects, from holdings.details. Here so that a search needs no join.
    detail_terms = SearchVectorField(null=True)

    # Annotated by with_version().
    version: int

    objects = HoldingQuerySet.as_manager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=("package", "key"), name="holding_key"),)
        indexes = (
            models.Index(fields=("sort_title", "id", "package"), name="holding_order"),
            GinIndex(fields=("terms",), name="holding_terms"),
            GinIndex(
                fields=("detail_terms",),
                condition=Q(detail_terms__isnull=False),
                name="holding_detail_terms",
                gin_pending_list_limit=256,
            ),
            # B-trees take unique values far faster than GIN, and few titles have a third identifier.
            models.Index(
                F("identifier_keys__0"),
                condition=Q(identifier_keys__0__isnull=False),
                name="holding_first_identifier",
            ),
            models.Index(
                F("identifier_keys__1"),
                condition=Q(identifier_keys__1__isnull=False),
                name="holding_second_identifier",
            ),
            GinIndex(
                fields=("identifier_keys",),
                condition=Q(identifier_keys__2__isnull=False),
                name="holding_more_identifiers",
                fastupdate=False,
            ),
            models.Index(fields=("package",), condition=Q(held=False), name="holding_not_held"),
        )

    def __str__(self) -> str:
        return self.publication_title

    def get_absolute_url(self) -> str:
        return reverse("holdings:holding", args=[self.pk])

    @property
    def folio_id(self) -> str:
        return f"{self.package.folio_id}-{self.key}"

    def source_rows(self) -> list[dict[str, Any]]:
        """Every row that was loaded for it: the KBART columns, and `extra` (a dict or None)."""
        first = {name: getattr(self, name) for name in (*KBART_COLUMNS, "extra")}
        return [first, *(self.further_rows or ())]


class Customisation(models.Model):
    """What can be set both at the vendor and here. Null means "not set"; see holdings.effective."""

    selected = models.BooleanField(null=True)
    hidden = models.BooleanField(null=True)
    proxy = models.TextField(null=True)
    custom_coverage = models.TextField(null=True)
    custom_embargo = models.TextField(null=True)
    coverage_statement = models.TextField(null=True)
    custom_value_1 = models.TextField(null=True)
    custom_value_2 = models.TextField(null=True)
    custom_value_3 = models.TextField(null=True)
    custom_value_4 = models.TextField(null=True)
    custom_value_5 = models.TextField(null=True)

    class Meta:
        abstract = True


class HoldingDetails(Customisation):
    """What the vendor says of a title beyond its source rows, as the text that an export writes."""

    holding = models.OneToOneField(
        Holding, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="details"
    )
    alternate_titles = models.TextField(blank=True)
    contributors = models.TextField(blank=True)
    subjects = models.TextField(blank=True)
    description = models.TextField(blank=True)
    edition = models.TextField(blank=True)
    peer_reviewed = models.BooleanField(null=True)
    is_custom = models.BooleanField(default=False)
    issn_print = models.TextField(blank=True)
    issn_online = models.TextField(blank=True)
    isbn_print = models.TextField(blank=True)
    isbn_online = models.TextField(blank=True)
    hidden_reason = models.TextField(blank=True)
    proxy_inherited = models.BooleanField(default=False)

    # Worked out by holdings.details.save_details.
    identifier_keys = ArrayField(models.BigIntegerField(), default=list)

    class Meta:
        indexes = (GinIndex(fields=("identifier_keys",), name="details_identifiers", fastupdate=False),)

    def __str__(self) -> str:
        return f"Details of {self.holding}"


class LocalData(Customisation):
    """What librarians have added. Every holding with a note or an agreement has one too."""

    holding = models.OneToOneField(
        Holding, models.DO_NOTHING, primary_key=True, db_constraint=False, related_name="local"
    )
    access_status = models.ForeignKey(AccessStatusType, models.PROTECT, null=True, related_name="local_data")
    tags = ArrayField(models.TextField(), default=list, db_default=[])

    class Meta:
        indexes = (GinIndex(fields=("tags",), name="local_tags"),)

    def __str__(self) -> str:
        return f"Local data of {self.holding}"
