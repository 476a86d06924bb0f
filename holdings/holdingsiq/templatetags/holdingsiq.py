from collections.abc import Iterable
from typing import Any

from django import template

from accounts.models import User
from holdings.holdingsiq import actions, differences
from holdings.holdingsiq.models import FETCH_KIND
from holdings.models import Holding, Package
from jobs.models import Job

register = template.Library()


@register.inclusion_tag("holdingsiq/details_status.html")
def details_status(shown: Package | Iterable[Package], user: User) -> dict[str, Any]:
    """When the details of those of the packages that come from HoldingsIQ were fetched."""
    packages = list(actions.from_vendor([each.pk for each in ([shown] if isinstance(shown, Package) else shown)]))
    if not packages:
        return {}
    fetched = [package.details_fetched_at for package in packages if package.details_fetched_at]
    fetches = Job.objects.filter(
        kind=FETCH_KIND,
        params__connection__in=list(
            {package.provider.source.connection.pk for package in packages if package.provider.source}
        ),
        params__packages__has_any_keys=[package.folio_id for package in packages],
    )
    return {
        "user": user,
        "packages": packages,
        "ids": ",".join(str(package.pk) for package in packages),
        "never": len(packages) - len(fetched),
        "oldest": min(fetched, default=None),
        "missing": sum(package.fetched.missing_titles for package in packages if hasattr(package, "fetched")),
        "titles": sum(package.title_count for package in packages),
        "job": fetches.order_by("pk").last(),
    }


@register.simple_tag
def packages_without_details() -> int:
    return Package.objects.filter(provider__source__isnull=False, withdrawn=False, details_fetched_at=None).count()


@register.inclusion_tag("holdingsiq/differences_badge.html")
def package_differences(package: Package) -> dict[str, Any]:
    if not package.provider.source_id:
        return {}
    titles = differences.titles(package.pk).count()
    return {"package_id": package.pk, "differences": differences.of_package(package), "titles": titles}


@register.inclusion_tag("holdingsiq/differences_badge.html")
def title_differences(holding: Holding) -> dict[str, Any]:
    if not holding.package.provider.source_id:
        return {}
    differing = differences.titles().filter(pk=holding.pk).first()
    found = differences.of_title(differing, differences.title_labels()) if differing else []
    return {"package_id": holding.package_id, "differences": found}
