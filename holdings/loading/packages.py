"""Finding, creating and updating the packages that source rows name."""

from collections.abc import Collection, Iterable
from hashlib import blake2b

from django.db.models import CharField, F, QuerySet
from django.db.models.functions import Cast

from holdings.models import Package, Provider, Source
from holdings.versions import change_provider, package_sort_name

# Provider number, provider name, package number, package name. A file has no numbers.
PackageName = tuple[str, str, str, str]

# Above any id that a vendor gives a provider, so that ids such as "19-3964" never collide.
_FIRST_LOCAL_PROVIDER = 1_000_000
# Lock striping, since PostgreSQL has room for only so many locks.
_LOCK_STRIPES = 1024


def package_ref(name: PackageName) -> int:
    """A number for a package that may not exist yet: by the vendor's ids, or else by its names."""
    provider_number, provider_name, number, package_name = name
    identity = repr((provider_number or provider_name.casefold(), number or package_name.casefold()))
    return int.from_bytes(blake2b(identity.encode(), digest_size=8).digest(), signed=True)


def name_of(package: Package) -> PackageName:
    provider = package.provider
    if provider.source_id:
        return provider.number, provider.name, package.number, package.name
    return "", provider.name, "", package.name


def stored_packages(source: Source | None, names: Collection[PackageName] | None = None) -> dict[int, Package]:
    """The source's packages by ref: all of them, or at least the named ones."""
    packages = Package.objects.filter(provider__source=source)
    if names is not None and source:
        packages = packages.filter(number__in={number for _, _, number, _ in names})
    elif names is not None:
        providers = _ids_named(Provider.objects.filter(source=None), [name for _, name, _, _ in names])
        packages = packages.filter(
            pk__in=_ids_named(Package.objects.filter(provider__in=providers), [name for *_, name in names])
        )
    return {package_ref(name_of(package)): package for package in packages.select_related("provider")}


def _ids_named(rows: QuerySet[Provider] | QuerySet[Package], names: list[str]) -> list[int]:
    """In Python, since PostgreSQL folds case in its own way."""
    folded = {name.casefold() for name in names}
    return [pk for pk, name in rows.values_list("pk", "name") if name.casefold() in folded]


def package_named(name: PackageName) -> Package | None:
    """The package that a file of this provider and name would update."""
    return stored_packages(None, [name]).get(package_ref(name))


def locks_of(source: Source | None, names: Collection[PackageName]) -> list[str]:
    """Advisory locks that keep apart the loads that could collide, in the order in which to take them."""
    if source:
        return [f"holdings {source.pk}"]
    known = {name.casefold() for name in Provider.objects.filter(source=None).values_list("name", flat=True)}
    new_providers = {name[1].casefold() for name in names} - known
    return [
        *sorted({f"holdings package {package_ref(name) % _LOCK_STRIPES}" for name in names}),
        *sorted(f"holdings provider {provider}" for provider in new_providers),
    ]


def update_providers(source: Source | None, names: Iterable[PackageName]) -> dict[str, Provider]:
    """The source's providers by number or folded name, with new ones created and renamed ones renamed."""
    providers = {
        provider.number if source else provider.name.casefold(): provider
        for provider in Provider.objects.filter(source=source)
    }
    new = []
    for number, name in {number or name.casefold(): (number, name) for number, name, *_ in names}.values():
        provider = providers.get(number or name.casefold())
        if provider is None:
            new.append(Provider(source=source, number=number, name=name))
            providers[number or name.casefold()] = new[-1]
        elif source and provider.name != name:
            change_provider(provider, name=name)
    Provider.objects.bulk_create(new)
    if not source:
        _number(Provider, new, _FIRST_LOCAL_PROVIDER)
    return providers


def create_packages(
    source: Source | None, providers: dict[str, Provider], names: dict[int, PackageName]
) -> dict[int, Package]:
    created = {
        ref: Package(
            provider=providers[provider_number or provider_name.casefold()],
            number=number or f"new {ref}",
            name=name,
            sort_name=package_sort_name(name, provider_name),
            package_type="" if source else "Complete",
            # Finishing the load brings it to 1.
            version=0,
        )
        for ref, (provider_number, provider_name, number, name) in names.items()
    }
    Package.objects.bulk_create(created.values(), batch_size=1000)
    if not source:
        _number(Package, created.values(), 0)
    return created


def _number(model: type[Provider | Package], new: Iterable[Provider | Package], offset: int) -> None:
    """Number new providers or packages by their primary keys, since a file gives no vendor's ids."""
    model.objects.filter(pk__in=[each.pk for each in new]).update(number=Cast(F("id") + offset, CharField()))
