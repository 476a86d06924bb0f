"""Packages and holdings by the names and ids that people and scripts use."""

from django.db.models import Q
from django.shortcuts import get_object_or_404

from common.errors import InputError
from common.text import is_id
from holdings.annotating import Owner
from holdings.models import Holding, Package


def get_package(pk: int) -> Package:
    return get_object_or_404(Package.objects.select_related("provider__source", "access_status"), pk=pk)


def get_owner(kind: str, pk: int) -> Owner:
    return get_package(pk) if kind == "package" else get_object_or_404(Holding, pk=pk)


def find_package(name_or_id: str) -> Package:
    """The package with this id ("12", or FOLIO's "19-3964") or else this name."""
    text = name_or_id.replace("\0", "").strip()
    provider, _, number = text.partition("-")
    conditions = [Q(provider__number=provider, number=number), Q(name=text), Q(name__iexact=text)]
    if is_id(text):
        conditions.insert(0, Q(pk=text))
    for condition in conditions:
        found = list(Package.objects.filter(condition).select_related("provider").order_by("pk")[:20])
        found = [package for package in found if not package.withdrawn] or found
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(f"{package.pk} ({package.provider})" for package in found)
            raise InputError(f"Several packages match “{text}”. Give one of these ids: {choices}.")
    raise InputError(f"No package has the name or id “{text}”.")


def find_holding(folio_id: str) -> Holding:
    """The holding with a FOLIO resource id: provider, package and title, as in "19-3964-762169"."""
    parts = folio_id.replace("\0", "").strip().split("-", 2)
    if len(parts) == 3:
        holdings = find_package("-".join(parts[:2])).holdings.filter(withdrawn=False)
        found = list(holdings.filter(key=parts[2])) or list(holdings.filter(title_id=parts[2])[:2])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"Several titles of the package have the title id “{parts[2]}”.")
    raise InputError(f"No title in a package has the id “{folio_id}”.")
