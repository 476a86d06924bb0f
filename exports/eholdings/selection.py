"""What an export covers: its job's parameters, as an object."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NotRequired, Self, TypedDict, cast

from django.db.models import QuerySet, Sum

from common.text import file_name_part
from exports.eholdings.tables import Table
from holdings.models import Holding, Package
from holdings.search import TitleSearch


class SelectionParams(TypedDict):
    format: str
    packages: list[int]
    holding: NotRequired[int | None]
    search: NotRequired[str]
    package_fields: NotRequired[list[str]]
    title_fields: NotRequired[list[str]]
    as_supplied: NotRequired[bool]
    proxied: NotRequired[bool]
    one_file: NotRequired[bool]
    # Overrides the job's generated description.
    description: NotRequired[str | None]


def _plain_name(package: Package, subject: str) -> str:
    return file_name_part(subject)


@dataclass(frozen=True)
class Selection:
    format: str
    # Empty means every package, including those loaded later.
    packages: list[int]
    # One title of the only package, in place of a search.
    holding: int | None = None
    search: str = ""
    package_fields: list[str] = field(default_factory=list)
    title_fields: list[str] = field(default_factory=list)
    # For KBART and MARC.
    as_supplied: bool = False
    proxied: bool = False
    one_file: bool = False

    @classmethod
    def from_params(cls, params: Mapping[str, Any]) -> Self:
        return cls(**{each.name: params[each.name] for each in fields(cls) if each.name in params})

    def params(self) -> SelectionParams:
        return cast(SelectionParams, asdict(self))

    def package_rows(self) -> QuerySet[Package]:
        """The chosen packages, or else those in which the search finds anything."""
        ids = self.packages or self.holding_rows().order_by().values("package")
        return Package.objects.filter(pk__in=ids).select_related("provider").order_by("sort_name", "pk")

    def holding_rows(self) -> QuerySet[Holding]:
        holdings = Holding.objects.filter(package__in=self.packages) if self.packages else Holding.objects.all()
        if self.holding:
            return holdings.filter(pk=self.holding)
        by_package = ("package__sort_name", "package") if len(self.packages) != 1 else ()
        return TitleSearch(self.search).filter(holdings).order_by(*by_package, "sort_title", "pk")

    def package_table(self) -> Table:
        return Table.of(self.package_rows(), self.package_fields)

    def title_table(self) -> Table:
        """A lone title has its package's fields beside it, and titles of several packages say whose they are."""
        leading = (
            self.package_fields if self.holding else ["packageId", "packageName"] if len(self.packages) != 1 else []
        )
        return Table.of(self.holding_rows(), [*leading, *self.title_fields])

    def most_titles(self) -> int:
        """The number of titles before any search, which takes no counting."""
        packages = Package.objects.filter(pk__in=self.packages) if self.packages else Package.objects.all()
        return 1 if self.holding else int(packages.aggregate(titles=Sum("title_count", default=0))["titles"])

    def count_titles(self) -> int:
        return self.holding_rows().count() if self.search else self.most_titles()

    @cached_property
    def subject(self) -> str:
        """The name of what is exported."""
        if self.holding:
            return Holding.objects.values_list("publication_title", flat=True).get(pk=self.holding)
        if len(self.packages) == 1:
            return self.package_rows().get().name
        return f"{len(self.packages) or 'All'} Packages"

    @property
    def joins_packages(self) -> bool:
        """Whether a format that has a file for each package is to put several in one."""
        return not self.packages or (self.one_file and len(self.packages) > 1)

    def per_package(self, name_of: Callable[[Package, str], str] = _plain_name, joiner: str = "_") -> dict[str, Self]:
        """The selection of each package, by a name for its file that no other has."""
        if self.holding:
            return {name_of(self.package_rows().get(), self.subject): self}
        names = {package.pk: name_of(package, package.name) for package in self.package_rows()}
        uses = Counter(name.casefold() for name in names.values())
        clash = max(uses.values()) > 1
        return {f"{name}{joiner}{pk}" if clash else name: replace(self, packages=[pk]) for pk, name in names.items()}
