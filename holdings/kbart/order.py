"""Loads of one package run in order, and follow the package through any renaming.

A load names its package by id. Only while the package does not exist yet do its loads go by its name.
"""

from common.bulk import advisory_lock
from holdings.jobs import package_key
from holdings.kbart.params import LoadParams
from holdings.loading import package_named
from holdings.models import Package
from jobs.models import UNFINISHED, Job


def exclusive_key(params: LoadParams) -> str:
    return package_key(package_id) if (package_id := params.get("package_id")) else _name_key(params)


def _name_key(params: LoadParams) -> str:
    return f"kbart {params['provider']}\t{params['package']}".casefold()


def package_of(params: LoadParams) -> Package | None:
    if package_id := params.get("package_id"):
        return Package.objects.select_related("provider").get(pk=package_id)
    return package_named(("", params["provider"], "", params["package"]))


def params_of(job: Job) -> LoadParams:
    """A job of release 0.2.0 has the id only in its result."""
    params: LoadParams = job.params | {"package_id": job.params.get("package_id") or job.result.get("package")}
    return params


def pinned(params: LoadParams) -> LoadParams:
    """The parameters with the id and the present names of their package, if it exists."""
    _lock_name(params)
    if package := package_of(params):
        return params | {"package_id": package.pk, "provider": package.provider.name, "package": package.name}
    return params


def pin_unfinished(params: LoadParams, package: Package) -> None:
    """Point the load that creates a package, and those queued behind it, at the package."""
    _lock_name(params)
    for job in Job.objects.filter(exclusive_key=_name_key(params), status__in=UNFINISHED).order_by("pk"):
        job.params["package_id"], job.exclusive_key = package.pk, package_key(package.pk)
        job.save(update_fields=["params", "exclusive_key"])


def _lock_name(params: LoadParams) -> None:
    """Serialises `pinned` and `pin_unfinished`, so that a load submitted as its package is created gets the id."""
    advisory_lock(_name_key(params))
