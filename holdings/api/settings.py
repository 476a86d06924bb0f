from datetime import date
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires
from common.api import Listing, Paging, listing, valid
from holdings.api.schemas import AgreementOut, Input, named
from holdings.forms import CustomLabelsForm
from holdings.models import CustomLabel
from holdings.vocabularies import ACCESS_STATUSES, AGREEMENTS, PROXY_PATTERNS, TAGS, Vocabulary

router = Router()


class TagIn(Input):
    name: str


class TagOut(Schema):
    id: int
    name: str


class AccessStatusIn(TagIn):
    description: str = ""


class AccessStatusOut(TagOut):
    description: str


class AgreementIn(TagIn):
    status: str = "Active"
    start_date: date


class ProxyPatternIn(TagIn):
    pattern: str = Field(description="Such as `https://proxy.example.edu/login?url={targetURL}`.")


class ProxyPatternOut(TagOut):
    pattern: str


class CustomLabels(Input):
    labels: list[str] = Field(min_length=len(CustomLabel.NUMBERS), max_length=len(CustomLabel.NUMBERS))


def _add_operations(vocabulary: Vocabulary, given: Any, shown: Any) -> None:
    every, one, noun = f"/{vocabulary.path}", f"/{vocabulary.path}/{{int:item_id}}", vocabulary.noun

    @router.get(every, response=Listing[shown], **named(f"list {noun}s"))
    @api_requires(Role.STAFF)
    def list_items(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
        return listing(vocabulary.items(), ("name", "id"), paging)

    @router.post(every, response={201: shown}, **named(f"create {noun}"))
    @api_requires(vocabulary.role)
    def create(request: HttpRequest, body: given) -> Any:
        return valid(vocabulary.form(body.dict())).save()

    @router.put(one, response=shown, **named(f"change {noun}"))
    @api_requires(vocabulary.role)
    def change(request: HttpRequest, item_id: int, body: given) -> Any:
        return valid(vocabulary.form(body.dict(), instance=get_object_or_404(vocabulary.items(), pk=item_id))).save()

    @router.delete(one, response={204: None}, **named(f"delete {noun}"))
    @api_requires(vocabulary.role)
    def delete(request: HttpRequest, item_id: int) -> None:
        vocabulary.delete(get_object_or_404(vocabulary.items(), pk=item_id))


_add_operations(ACCESS_STATUSES, AccessStatusIn, AccessStatusOut)
_add_operations(TAGS, TagIn, TagOut)
_add_operations(AGREEMENTS, AgreementIn, AgreementOut)
_add_operations(PROXY_PATTERNS, ProxyPatternIn, ProxyPatternOut)


@router.get("/custom-labels", response=CustomLabels)
@api_requires(Role.STAFF)
def read_custom_labels(request: HttpRequest) -> CustomLabels:
    return CustomLabels(labels=list(CustomLabel.names().values()))


@router.put("/custom-labels", response=CustomLabels)
@api_requires(Role.ADMIN)
def change_custom_labels(request: HttpRequest, body: CustomLabels) -> CustomLabels:
    valid(CustomLabelsForm({f"label_{number}": name for number, name in enumerate(body.labels, 1)})).save()
    return CustomLabels(labels=list(CustomLabel.names().values()))
