from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid
from exports.feeds.items import Bibs
from exports.oai import feeds
from exports.oai.forms import named_form, settings_of
from exports.oai.models import Feed

router = Router(tags=["OAI-PMH feeds"])


class FeedIn(Schema):
    name: str
    items: str = Field(Bibs.name, description="bibs, authorities, or holdings for titles. It cannot be changed later.")
    query: str = Field("", description="For bibs or authorities, such as `856$u contains ezproxy`.")
    saved: str = Field("", description="The name or id of a saved search that chooses the records.")
    filter: str = Field("", description="The query string of the items' search, such as `package=3&type=journal`.")
    profile: str = Field("", description="The name of an export profile.")
    proxied: bool = Field(False, description="For titles: send links through the proxy.")
    record_sets: bool = Field(True, description="Offer each record set as a set.")
    sets: list[str] = Field([], max_length=100, description="The names or ids of saved searches to offer as sets.")
    contact: str = Field("", description="The email address that harvesters are given.")


class FeedOut(FeedIn):
    id: int
    address: str | None = Field(description="A secret. Null once it is revoked.")
    problem: str
    restored_at: datetime | None = Field(description="Set by a restore, until a harvester has taken everything again.")


class HarvestOut(Schema):
    id: int
    harvester: str
    arguments: dict[str, str]
    started_at: datetime
    answered_at: datetime
    records: int
    deleted: int
    is_complete: bool
    problem: str


def _feeds() -> QuerySet[Feed]:
    return Feed.objects.select_related("stream", "profile").prefetch_related("searches")


def _shown(feed: Feed, request: HttpRequest, response: HttpResponse) -> dict[str, Any]:
    add_never_cache_headers(response)
    values = settings_of(feed)
    named = {"profile": str(values["profile"] or ""), "sets": list(map(str, values["sets"]))}
    state = {"id": feed.pk, "problem": feed.problem, "restored_at": feed.restored_at}
    return values | named | state | {"address": feeds.address_of(feed, request)}


@router.get("/oai-feeds", response=Listing[FeedOut])
@api_requires(Role.ADMIN)
def list_oai_feeds(request: HttpRequest, response: HttpResponse, paging: Query[Paging]) -> dict[str, Any]:
    page = listing(_feeds(), ["id"], paging)
    return page | {"items": [_shown(feed, request, response) for feed in page["items"]]}


@router.post("/oai-feeds", response={201: FeedOut})
@api_requires(Role.ADMIN)
def create_oai_feed(request: HttpRequest, response: HttpResponse, body: FeedIn) -> dict[str, Any]:
    return _shown(valid(named_form(body.dict())).save_as(user_of(request)), request, response)


@router.get("/oai-feeds/{int:feed_id}", response=FeedOut)
@api_requires(Role.ADMIN)
def get_oai_feed(request: HttpRequest, response: HttpResponse, feed_id: int) -> dict[str, Any]:
    return _shown(get_object_or_404(_feeds(), pk=feed_id), request, response)


@router.put("/oai-feeds/{int:feed_id}", response=FeedOut)
@api_requires(Role.ADMIN)
def change_oai_feed(request: HttpRequest, response: HttpResponse, feed_id: int, body: FeedIn) -> dict[str, Any]:
    form = named_form(body.dict(), get_object_or_404(Feed, pk=feed_id))
    return _shown(valid(form).save_as(user_of(request)), request, response)


@router.delete("/oai-feeds/{int:feed_id}", response={204: None})
@api_requires(Role.ADMIN)
def delete_oai_feed(request: HttpRequest, feed_id: int) -> None:
    feeds.delete(get_object_or_404(Feed, pk=feed_id), user_of(request))


@router.post("/oai-feeds/{int:feed_id}/address", response=FeedOut)
@api_requires(Role.ADMIN)
def renew_oai_address(request: HttpRequest, response: HttpResponse, feed_id: int) -> dict[str, Any]:
    """Give the feed a new address. The old one stops working."""
    feed = get_object_or_404(_feeds(), pk=feed_id)
    feeds.renew_address(feed, user_of(request))
    return _shown(feed, request, response)


@router.delete("/oai-feeds/{int:feed_id}/address", response={204: None})
@api_requires(Role.ADMIN)
def revoke_oai_address(request: HttpRequest, feed_id: int) -> None:
    feeds.revoke_address(get_object_or_404(Feed, pk=feed_id), user_of(request))


@router.get("/oai-feeds/{int:feed_id}/harvests", response=Listing[HarvestOut])
@api_requires(Role.STAFF)
def list_oai_harvests(request: HttpRequest, feed_id: int, paging: Query[Paging]) -> dict[str, Any]:
    return listing(get_object_or_404(Feed, pk=feed_id).harvests.all(), ["-id"], paging)
