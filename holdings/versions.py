"""Changes to packages, providers and holdings, with the rise in version that each calls for."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Lower

from holdings.models import Holding, HoldingDetails, LocalData, Package, Provider, ProxyPattern
from holdings.terms import words

# For each field that titles inherit from their package, the titles that override it; see holdings.effective.
_OWN_VISIBILITY = Q(local__hidden__isnull=False) | Q(details__hidden=True)
_OWN_PROXY = Q(local__proxy__isnull=False) | Q(details__proxy__isnull=False)
_OWN_COVERAGE = Q(local__custom_coverage__gt="") | Q(local__custom_coverage=None, details__custom_coverage__gt="")
_INHERITED = {
    "selected": Q(local__selected__isnull=False) | (Q(held=False) & ~Q(details__selected=True)),
    "hidden": _OWN_VISIBILITY,
    "hidden_reason": _OWN_VISIBILITY,
    "proxy": _OWN_PROXY,
    "custom_coverage": _OWN_COVERAGE,
}
_TOKEN = {"token_name", "token_value"}


def package_sort_name(name: str, provider_name: str) -> str:
    # The tab sorts a name before its longer namesakes.
    return f"{' '.join(words(name))[:300]}\t{' '.join(words(provider_name))[:200]}"


def apply_to_package(package: Package, values: Mapping[str, Any], *, by_source: bool) -> set[str]:
    """Set fields and versions without saving, and return the names of the fields that changed.

    A source cannot change a field that a librarian has set.
    """
    # Exports show whether details have been fetched, but not when.
    not_exported = {"details_fetched_at"} if package.details_fetched_at else set()
    protected = package.edited_fields if by_source else ()
    changed = {name for name in values if name not in protected and getattr(package, name) != values[name]}
    for name in changed:
        setattr(package, name, values[name])
    if not by_source:
        package.edited_fields = sorted(changed.union(package.edited_fields))
    if "name" in changed:
        package.sort_name = package_sort_name(package.name, package.provider.name)
    if changed - not_exported:
        package.version += 1
    if changed & {"name", *_INHERITED}:
        package.titles_version += 1
    return changed


@transaction.atomic
def change_package(package: Package, *, by_source: bool = False, **values: Any) -> None:
    package.refresh_from_db(from_queryset=Package.objects.select_for_update(no_key=True))
    changed = apply_to_package(package, values, by_source=by_source)
    package.save()
    spare_unaffected_titles(package, changed)
    if changed & _TOKEN:
        _touch_placeholders(package.holdings.all())


def _touch_placeholders(holdings: QuerySet[Holding]) -> None:
    """A token is part of the exported address of each title that has a placeholder."""
    touch_holdings(holdings.filter(Q(title_url__contains="[[") | Q(further_rows__icontains="[[")).values("pk"))


def spare_unaffected_titles(package: Package, changed: set[str]) -> None:
    """Cancel the rise in titles_version for titles that do not take the changed values from their package."""
    if "name" not in changed and (inherited := changed & _INHERITED.keys()):
        unaffected = package.holdings.filter(*(_INHERITED[name] for name in inherited), withdrawn=False)
        unaffected.update(own_version=F("own_version") - 1)


@transaction.atomic
def change_provider(provider: Provider, **values: str) -> None:
    provider.refresh_from_db(from_queryset=Provider.objects.select_for_update(no_key=True))
    changed = {name: value for name, value in values.items() if getattr(provider, name) != value}
    if not changed:
        return
    Provider.objects.filter(pk=provider.pk).update(**changed)
    provider.refresh_from_db()
    touch_packages(provider.packages.all())
    if changed.keys() & _TOKEN:
        _touch_placeholders(Holding.objects.filter(package__provider=provider))
    if "name" in changed:
        provider.packages.update(titles_version=F("titles_version") + 1)
        packages = list(provider.packages.only("name"))
        for package in packages:
            package.sort_name = package_sort_name(package.name, provider.name)
        Package.objects.bulk_update(packages, ["sort_name"], batch_size=500)


@transaction.atomic
def save_proxy_pattern(proxy: ProxyPattern) -> None:
    stored = ProxyPattern.objects.select_for_update().filter(pk=proxy.pk).values_list("name", "pattern").first()
    if stored != (proxy.name, proxy.pattern):
        _touch_proxied({proxy.name, stored[0] if stored else proxy.name})
        proxy.save()


@transaction.atomic
def delete_proxy_pattern(proxy: ProxyPattern) -> None:
    _touch_proxied({proxy.name})
    proxy.delete()


def _touch_proxied(names: set[str]) -> None:
    """Raise the version of each title behind these proxies: by its package, or where it has its own, singly."""
    named = [Lower(Value(name)) for name in names]
    packages = Package.objects.alias(lower=Lower("proxy")).filter(lower__in=named)
    packages.update(titles_version=F("titles_version") + 1)
    for model in (LocalData, HoldingDetails):
        touch_holdings(model.objects.alias(lower=Lower("proxy")).filter(lower__in=named).values("holding"))


def touch_packages(packages: QuerySet[Package]) -> None:
    """Record that something shown in these packages' exported rows has changed."""
    packages.update(version=F("version") + 1)


def touch_holdings(ids: Iterable[int] | QuerySet[Any, Any]) -> None:
    """Record that something shown in these holdings' exported rows has changed."""
    Holding.objects.filter(pk__in=ids).update(own_version=F("own_version") + 1)
