from dataclasses import asdict, replace
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router

from accounts.roles import Role, api_requires
from common.api import Listing, Paging, listing_of, valid
from common.paging import Page
from holdings.api.schemas import HoldingIn, HoldingOut, TitleFilters, WholeHoldingOut
from holdings.effective import effective_values
from holdings.entries import Entry, entries_by_id
from holdings.forms import HoldingForm
from holdings.listing import title_page
from holdings.lookup import get_package
from holdings.models import CustomLabel, Holding, Package
from holdings.search import TitleSearch
from holdings.titles import everywhere

router = Router()


def _search(package: Package | None, filters: TitleFilters, paging: Paging) -> dict[str, Any]:
    page: Page[Any] = title_page(TitleSearch(filters.dict()), package, {"after": paging.after}, paging.limit)
    return listing_of(replace(page, rows=entries_by_id(page.rows)))


@router.get("/holdings", response=Listing[HoldingOut])
@api_requires(Role.STAFF)
def search_titles(request: HttpRequest, filters: Query[TitleFilters], paging: Query[Paging]) -> dict[str, Any]:
    """The title search over all packages. A holding is one title in one package."""
    return _search(None, filters, paging)


@router.get("/packages/{int:package_id}/holdings", response=Listing[HoldingOut])
@api_requires(Role.STAFF)
def search_package_titles(
    request: HttpRequest, package_id: int, filters: Query[TitleFilters], paging: Query[Paging]
) -> dict[str, Any]:
    return _search(get_package(package_id), filters, paging)


def _whole(holding_id: int) -> dict[str, Any]:
    holding = get_object_or_404(Holding.objects.with_version().select_related("package__provider"), pk=holding_id)
    [entry] = entries_by_id([holding.pk])
    values = effective_values(holding)
    return {
        **asdict(entry),
        **values,
        "folio_id": holding.folio_id,
        "withdrawn": holding.withdrawn,
        "version": holding.version,
        "url": holding.title_url,
        "custom_values": [values[f"custom_value_{number}"] for number in CustomLabel.NUMBERS],
        "notes": holding.note_set.all(),
        "agreements": [line.agreement for line in holding.agreementline_set.select_related("agreement")],
        "source_rows": holding.source_rows(),
    }


@router.get("/holdings/{int:holding_id}", response=WholeHoldingOut)
@api_requires(Role.STAFF)
def read_holding(request: HttpRequest, holding_id: int) -> dict[str, Any]:
    return _whole(holding_id)


@router.patch("/holdings/{int:holding_id}", response=WholeHoldingOut)
@api_requires(Role.LIBRARIAN)
def change_holding(request: HttpRequest, holding_id: int, body: HoldingIn) -> dict[str, Any]:
    holding = get_object_or_404(Holding, pk=holding_id)
    valid(HoldingForm(body.over(HoldingForm(holding=holding)), holding=holding)).save()
    return _whole(holding_id)


@router.get("/holdings/{int:holding_id}/same-title", response=list[HoldingOut])
@api_requires(Role.STAFF)
def list_same_title(request: HttpRequest, holding_id: int) -> list[Entry]:
    """The holdings of this title in every package that has it."""
    return everywhere(get_object_or_404(Holding, pk=holding_id))
