"""Noting the vendor's new names for packages and providers, which change no title's own rows."""

from collections.abc import Iterable
from datetime import timedelta
from typing import IO

from django.db.models import Q, QuerySet
from django.utils import timezone

from common.spreadsheet import CsvWriter
from holdings.holdingsiq.models import Renaming
from holdings.loading import Comparison
from holdings.models import Package


def record(job_id: int, comparison: Comparison) -> int:
    """Call it in the transaction that publishes the comparison. Returns how many names it changes."""
    found: dict[tuple[int, int | None], tuple[str, str]] = {}
    for counts in comparison.packages:
        if package := counts.package:
            found[package.provider_id, package.pk] = package.name, counts.package_name
            if counts.staged:
                found[package.provider_id, None] = package.provider.name, counts.provider_name
    renamings = [
        Renaming(job_id=job_id, provider_id=provider, package_id=package, old=old, new=new)
        for (provider, package), (old, new) in found.items()
        if old != new
    ]
    return len(Renaming.objects.bulk_create(renamings, batch_size=1000))


def matching(
    *, connection: int | None, job: int | None, packages: list[int] | None, days: int | None
) -> QuerySet[Renaming]:
    """Newest first. A provider's new name is a change to each of its packages."""
    wanted = {
        "provider__source__connection": connection,
        "job_id": job,
        "renamed_at__gte": days and timezone.now() - timedelta(days=days),
    }
    found = Renaming.objects.filter(**{name: value for name, value in wanted.items() if value})
    if packages is not None:
        providers = Package.objects.filter(pk__in=packages).values("provider")
        found = found.filter(Q(package__in=packages) | Q(package=None, provider__in=providers))
    return found.select_related("provider", "package")


def write_rows(out: IO[bytes], renamings: Iterable[Renaming]) -> int:
    """Add them to a file of `holdings.change_report`, in its columns. Returns the number of rows."""
    writer, count = CsvWriter(out, bom=False), 0
    for each in renamings:
        when, column = f"{timezone.localtime(each.renamed_at):%Y-%m-%d %H:%M}", f"{each.subject.lower()}_name"
        package = each.package.name if each.package else ""
        writer.write_row(
            [each.job_id, when, "Renamed", each.provider.name, package, *[""] * 4, column, each.old, each.new]
        )
        count += 1
    return count
