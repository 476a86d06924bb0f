from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse


class Source(models.Model):
    """A vendor's knowledge base that we follow. What KBART files supply has no source."""

    name = models.TextField()

    def __str__(self) -> str:
        return self.name


class AccessStatusType(models.Model):
    """The library's word for how it has access, such as "Trial" or "Perpetual"."""

    name = models.CharField(max_length=75)
    description = models.CharField(max_length=250, blank=True)

    class Meta:
        ordering = ("name",)
        constraints = (
            models.UniqueConstraint(
                Lower("name"),
                name="access_status_name",
                violation_error_message="There is already an access status type with this name.",
            ),
        )

    def __str__(self) -> str:
        return self.name


class ProxyPattern(models.Model):
    """How an address goes through the proxy that packages and titles know by this name."""

    name = models.CharField(max_length=100)
    pattern = models.CharField(max_length=500)

    class Meta:
        ordering = ("name",)
        constraints = (
            models.UniqueConstraint(
                Lower("name"),
                name="proxy_pattern_name",
                violation_error_message="This proxy already has a pattern.",
            ),
        )

    def __str__(self) -> str:
        return self.name


class Provider(models.Model):
    source = models.ForeignKey(Source, models.PROTECT, null=True, related_name="providers")
    # The vendor's id, or one that we assign.
    number = models.TextField()
    name = models.TextField()
    # The placeholder that the token fills in addresses, such as "[[SiteID]]".
    token_name = models.TextField(blank=True)
    token_prompt = models.TextField(blank=True)
    token_value = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("source", "number"), name="provider_number"),)

    def __str__(self) -> str:
        return self.name


class Package(models.Model):
    """Change one through holdings.versions.change_package, which keeps its versions true."""

    provider = models.ForeignKey(Provider, models.PROTECT, related_name="packages")
    number = models.TextField()
    name = models.TextField()
    # The folded words of the name and the provider's name.
    sort_name = models.TextField(db_collation="C")
    package_type = models.TextField(blank=True)
    content_type = models.TextField(default="Unknown")

    selected = models.BooleanField(default=True)
    hidden = models.BooleanField(default=False)
    hidden_reason = models.TextField(blank=True)
    select_new_titles = models.BooleanField(null=True)
    custom_coverage = models.TextField(blank=True)
    proxy = models.TextField(blank=True)
    proxy_inherited = models.BooleanField(default=False)
    token_name = models.TextField(blank=True)
    token_prompt = models.TextField(blank=True)
    token_value = models.TextField(blank=True)
    access_status = models.ForeignKey(AccessStatusType, models.PROTECT, null=True, related_name="packages")
    tags = ArrayField(models.TextField(), default=list)
    # The fields that a librarian has set, which no source may overwrite.
    edited_fields = ArrayField(models.TextField(), default=list)

    title_count = models.IntegerField(default=0)
    # Source rows of held titles, to check against a vendor's total.
    row_count = models.IntegerField(default=0)
    loaded_at = models.DateTimeField(null=True)
    details_fetched_at = models.DateTimeField(null=True)

    withdrawn = models.BooleanField(default=False)
    version = models.IntegerField(default=1)
    # Part of the version of each of its holdings; see HoldingQuerySet.with_version.
    titles_version = models.IntegerField(default=0)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("provider", "number"), name="package_number"),)
        indexes = (models.Index(fields=("sort_name", "id"), name="package_order"),)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("holdings:package", args=[self.pk])

    @property
    def folio_id(self) -> str:
        return f"{self.provider.number}-{self.number}"
