"""Noting the vendor's new names for packages and providers, which change no title's own rows."""

from holdings.holdingsiq.models import Renaming
from holdings.loading import Comparison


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
