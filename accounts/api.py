from datetime import datetime
from typing import Any, Literal

from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import add_never_cache_headers
from ninja import Field, PatchDict, Query, Router, Schema

from accounts import audit, tokens
from accounts.forms import TokenForm, UserForm
from accounts.models import AuditEntry, Token, User
from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid

router = Router(tags=["Users, tokens and the audit trail"])


class UserFields(Schema):
    username: str
    name: str = ""
    email: str = ""
    role: Literal["none", "staff", "librarian", "cataloguer", "admin"] = "staff"
    is_active: bool = True


class UserIn(UserFields):
    new_password: str = Field(description="At least 10 characters.")


class UserOut(UserFields):
    id: int

    @staticmethod
    def resolve_role(user: User) -> str:
        return Role(user.role).name.lower()


class TokenIn(Schema):
    name: str = Field(description="What will use it.")


class TokenOut(TokenIn):
    id: int
    made_by_id: int | None = Field(description="The token that made it, if one did.")
    created_at: datetime
    last_used_at: datetime | None


class NewToken(TokenIn):
    id: int
    token: str = Field(description="Shown only this once.")


class AuditEntryOut(Schema):
    at: datetime
    user: str | None = Field(description="Null for the command line.")
    action: str
    subject: str

    @staticmethod
    def resolve_user(entry: AuditEntry) -> str | None:
        return entry.user.username if entry.user else None


@router.get("/me", response=UserOut)
@api_requires(Role.STAFF)
def get_own_user(request: HttpRequest) -> User:
    """The token's owner."""
    return user_of(request)


@router.get("/tokens", response=Listing[TokenOut])
@api_requires(Role.STAFF)
def list_own_tokens(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(user_of(request).tokens.all(), ["-id"], paging)


@router.post("/tokens", response={201: NewToken})
@api_requires(Role.STAFF)
def make_token(request: HttpRequest, response: HttpResponse, fields: TokenIn) -> NewToken:
    """Another token for the same user."""
    name = valid(TokenForm(fields.dict())).cleaned_data["name"]
    secret = tokens.make(request, name)
    add_never_cache_headers(response)
    return NewToken(id=Token.objects.get(digest=Token.digest_of(secret)).pk, name=name, token=secret)


@router.delete("/tokens/{int:token_id}", response={204: None})
@api_requires(Role.STAFF)
def revoke_token(request: HttpRequest, token_id: int) -> None:
    """One of your own or, for an admin, anyone's. Those that it made go too, unless it or one of them asks."""
    tokens.revoke(request, token_id)


@router.get("/users/{int:user_id}/tokens", response=Listing[TokenOut])
@api_requires(Role.ADMIN)
def list_tokens(request: HttpRequest, user_id: int, paging: Query[Paging]) -> dict[str, Any]:
    return listing(get_object_or_404(User, pk=user_id).tokens.all(), ["-id"], paging)


@router.get("/users", response=Listing[UserOut])
@api_requires(Role.ADMIN)
def list_users(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(User.objects.all(), ["username"], paging)


@router.post("/users", response={201: UserOut})
@api_requires(Role.ADMIN)
def add_user(request: HttpRequest, fields: UserIn) -> User:
    return _save(request, User(), fields.dict())


@router.patch("/users/{int:user_id}", response=UserOut)
@api_requires(Role.ADMIN)
def change_user(request: HttpRequest, user_id: int, changes: PatchDict[UserIn]) -> User:
    """A field that is left out or null stays as it is."""
    given = {name: value for name, value in changes.items() if value is not None}
    return _save(request, get_object_or_404(User, pk=user_id), given)


@router.get("/audit-trail", response=Listing[AuditEntryOut])
@api_requires(Role.ADMIN)
def list_audit_entries(request: HttpRequest, paging: Query[Paging], q: str = "") -> dict[str, Any]:
    return listing(audit.search(q), ["-id"], paging)


def _save(request: HttpRequest, user: User, fields: dict[str, Any]) -> User:
    if role := fields.get("role"):
        fields["role"] = Role[role.upper()]
    return valid(UserForm(model_to_dict(user) | fields, instance=user)).save_as(user_of(request))
