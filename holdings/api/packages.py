from typing import Any, Literal

from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, listing_of, valid
from holdings.api.schemas import LoadChangeOut, LoadOut, PackageFilters, PackageIn, PackageOut, WholePackageOut
from holdings.forms import PackageForm
from holdings.jobs import withdraw
from holdings.listing import changes_page
from holdings.lookup import get_package
from holdings.models import Package, PackageLoad
from holdings.search import PackageSearch
from jobs.api import JobOut
from jobs.models import Job

router = Router()


@router.get("/packages", response=Listing[PackageOut])
@api_requires(Role.STAFF)
def list_packages(request: HttpRequest, filters: Query[PackageFilters], paging: Query[Paging]) -> dict[str, Any]:
    found = PackageSearch(filters.dict()).filter(Package.objects.select_related("provider", "access_status"))
    return listing(found, ("sort_name", "id"), paging)


@router.get("/packages/{int:package_id}", response=WholePackageOut)
@api_requires(Role.STAFF)
def read_package(request: HttpRequest, package_id: int) -> Package:
    return get_package(package_id)


@router.patch("/packages/{int:package_id}", response=WholePackageOut)
@api_requires(Role.LIBRARIAN)
def change_package(request: HttpRequest, package_id: int, body: PackageIn) -> Package:
    package = get_package(package_id)
    current = PackageForm(package=package)
    if refused := body.model_fields_set - current.fields.keys():
        raise ValidationError(dict.fromkeys(refused, "This cannot be set on a package from this source."))
    valid(PackageForm(body.over(current), package=package)).save()
    return get_package(package_id)


@router.post("/packages/{int:package_id}/withdraw", response={202: JobOut})
@api_requires(Role.ADMIN)
def withdraw_package(request: HttpRequest, package_id: int) -> Job:
    """Withdraw a package that came from a title list, with all its titles."""
    return withdraw(get_package(package_id), user_of(request))


@router.get("/packages/{int:package_id}/loads", response=Listing[LoadOut])
@api_requires(Role.STAFF)
def list_package_loads(request: HttpRequest, package_id: int, paging: Query[Paging]) -> dict[str, Any]:
    return listing(get_package(package_id).loads.all(), ("-id",), paging)


@router.get("/package-loads/{int:load_id}/changes", response=Listing[LoadChangeOut])
@api_requires(Role.STAFF)
def list_package_load_changes(
    request: HttpRequest, load_id: int, paging: Query[Paging], kind: Literal["", "added", "updated", "withdrawn"] = ""
) -> dict[str, Any]:
    load = get_object_or_404(PackageLoad, pk=load_id)
    return listing_of(changes_page(load, kind, {"after": paging.after}, paging.limit))
