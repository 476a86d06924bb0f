"""What loads and syncs added, changed and withdrew."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import chain
from typing import Any

from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet, Sum, prefetch_related_objects
from django.utils import timezone

from common.errors import InputError
from common.paging import PAGE_SIZE, MoreThan, Page, Total, paginate
from holdings.holdingsiq import renaming
from holdings.holdingsiq.models import SYNC_KIND, Connection, Renaming
from holdings.jobs import WithdrawPackage
from holdings.kbart.jobs import LoadKbart
from holdings.listing import NEWEST_FIRST, newest_changes_of, titles_matching
from holdings.models import Holding, HoldingChange, Package, PackageLoad
from holdings.search import name_condition
from jobs.models import Job

# Not the fetching of a package's details, whose titles the library may not hold.
JOB_KINDS = {"loads": [LoadKbart.name, WithdrawPackage.name], "syncs": [SYNC_KIND]}
_IS_FIRST_LOAD = Q(updated=0, withdrawn=0, unchanged=0)


@dataclass(frozen=True)
class History:
    """The changes that match all of these."""

    connection: int | None = None
    job: int | None = None
    package: int | None = None
    days: int | None = None
    kind: str = ""
    # A key of JOB_KINDS, or "" for both.
    by: str = "syncs"
    # Whether to list the titles that a package came with. One job's list always has them.
    new_packages: bool = True
    # Words of a title, or an ISSN or ISBN.
    q: str = ""
    # Words of a package's or its provider's name.
    package_name: str = ""
    # Whether to leave out a withdrawal after which the title came back.
    without_returned: bool = False

    def check(self) -> None:
        """For filters that were stored. One that names something that is gone would quietly match nothing."""
        for model, noun, pk in ((Connection, "connection", self.connection), (Job, "job", self.job)):
            if pk and not model.objects.filter(pk=pk).exists():
                raise InputError(
                    f"This report is of a {noun} that has been removed. Choose its filters again under Vendor changes."
                )

    @property
    def kinds(self) -> list[str]:
        return [self.kind] if self.kind else HoldingChange.Kind.values

    def describe(self) -> str:
        verbs = {"added": "added", "updated": "changed", "withdrawn": "withdrawn", "": "added, changed and withdrawn"}
        connection = self.connection and Connection.objects.filter(pk=self.connection).first()
        package = self.package and Package.objects.filter(pk=self.package).first()
        parts = [
            f"Titles matching “{self.q}”" if self.q else "Titles",
            verbs[self.kind],
            package and f"in {package}",
            self.package_name and f"in packages named “{self.package_name}”",
            f"by job {self.job}" if self.job else f"by {self.by or ('syncs' if connection else 'loads and syncs')}",
            connection and f"of {connection}",
            self.days and f"in the last {self.days} day{'s' * (self.days > 1)}",
        ]
        left_out = ["new packages"] * self._omits_first_loads + ["titles that have returned"] * self._omits_returned
        return " ".join(part for part in parts if part) + f", leaving out {' and '.join(left_out)}" * bool(left_out)

    @property
    def _omits_returned(self) -> bool:
        return self.without_returned and "withdrawn" in self.kinds

    @property
    def _omits_first_loads(self) -> bool:
        return not (self.new_packages or self.job) and "added" in self.kinds

    @cached_property
    def _packages(self) -> list[int] | None:
        if not (self.package or self.package_name):
            return None
        named = Package.objects.filter(name_condition(self.package_name))
        return list((named.filter(pk=self.package) if self.package else named).values_list("pk", flat=True))

    @cached_property
    def _titles(self) -> list[int] | QuerySet[Holding, int]:
        return titles_matching(self.q)

    def loads(self) -> QuerySet[PackageLoad]:
        wanted = {
            "package__provider__source__connection": self.connection,
            "job_id": self.job,
            "package__in": self._packages,
            "loaded_at__gte": self.days and timezone.now() - timedelta(days=self.days),
            f"{self.kind}__gt": 0 if self.kind else None,
        }
        kinds = JOB_KINDS[self.by] if self.by else chain(*JOB_KINDS.values())
        loads = PackageLoad.objects.filter(job_id__in=Job.objects.filter(kind__in=list(kinds)).values("pk"))
        loads = loads.exclude(_IS_FIRST_LOAD) if self._omits_first_loads else loads
        return loads.filter(**{name: value for name, value in wanted.items() if value is not None})

    def renamings(self) -> QuerySet[Renaming]:
        """The vendor's new names for packages and providers."""
        if self.q or self.by == "loads" or "updated" not in self.kinds:
            return Renaming.objects.none()
        return renaming.matching(connection=self.connection, job=self.job, packages=self._packages, days=self.days)

    def count(self) -> int:
        if self.q:
            return self.changes().count()
        total = self.count_at_most()
        return total - self._changes().filter(self._returned).count() if total and self._omits_returned else total

    def count_at_most(self) -> int:
        """Quick, since it takes no notice of `q` or of returns."""
        return sum(filter(None, self.loads().aggregate(*map(Sum, self.kinds)).values()))

    @cached_property
    def dates(self) -> dict[int, str]:
        """When each of the loads was published, by job."""
        published = self.loads().values_list("job_id", "loaded_at").distinct()
        return {job: f"{timezone.localtime(moment):%Y-%m-%d %H:%M}" for job, moment in published}

    @cached_property
    def _returned(self) -> Q:
        """The withdrawals that have been undone. Only a package that has gained titles since can have any."""
        gains = PackageLoad.objects.filter(package=OuterRef("package"), job_id__gt=OuterRef("job_id"), added__gt=0)
        grown = self.loads().filter(Exists(gains), withdrawn__gt=0).values_list("package", flat=True).distinct()
        withdrawals = HoldingChange.objects.filter(kind=HoldingChange.Kind.WITHDRAWN)
        again = withdrawals.filter(holding=OuterRef("holding"), job_id__gt=OuterRef("job_id"))
        is_back = Exists(Holding.objects.filter(pk=OuterRef("holding"), held=True, withdrawn=False))
        return Q(is_back | Exists(again), kind=HoldingChange.Kind.WITHDRAWN, package__in=list(grown))

    def changes(self) -> QuerySet[HoldingChange]:
        return self._of_any_title().filter(holding__in=self._titles) if self.q else self._of_any_title()

    def _of_any_title(self) -> QuerySet[HoldingChange]:
        return self._changes().exclude(self._returned) if self._omits_returned else self._changes()

    def _changes(self) -> QuerySet[HoldingChange]:
        changes = HoldingChange.objects.filter(job_id__in=list(self.dates))
        changes = changes.filter(kind=self.kind) if self.kind else changes
        first_loads = PackageLoad.objects.filter(_IS_FIRST_LOAD, job_id__in=list(self.dates))
        if self._omits_first_loads and first_loads.exists():  # A sync may bring one package and change another.
            changes = changes.exclude(
                Exists(first_loads.filter(job_id=OuterRef("job_id"), package=OuterRef("package")))
            )
        return changes if self._packages is None else changes.filter(package__in=self._packages)

    def page(self, query: Mapping[str, Any], size: int = PAGE_SIZE) -> Page[HoldingChange]:
        """Newest first."""
        if self.q and not isinstance(self._titles, list):
            page = newest_changes_of(self._titles, self._of_any_title(), query, size)
            page.counter = lambda: MoreThan(size, exact=False)  # Counting them would look at every change.
        else:
            page = paginate(self.changes(), NEWEST_FIRST, query, size)
            page.counter = lambda: Total(self.count())
        # A join would let the planner fetch the title of every change before choosing the page.
        prefetch_related_objects(page.rows, "holding", Prefetch("package", Package.objects.select_related("provider")))
        return page
