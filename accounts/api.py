from datetime import datetime
from typing import Any, Literal

from django.forms import model_to_dict
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, PatchDict, Query, Router, Schema

from accounts import audit
from accounts.forms import UserForm
from accounts.models import AuditEntry, User
from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid

router = Router(tags=["Users and the audit trail"])


class UserFields(Schema):
    username: str
    name: str = ""
    email: str = ""
    role: Literal["none", "staff", "librarian", "admin"] = "staff"
    is_active: bool = True


class UserIn(UserFields):
    new_password: str = Field(description="At least 10 characters.")


class UserOut(UserFields):
    id: int

    @staticmethod
    def resolve_role(user: User) -> str:
        return Role(user.role).name.lower()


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
    return _save(request, get_object_or_404(User, pk=user_id), changes)


@router.get("/audit-trail", response=Listing[AuditEntryOut])
@api_requires(Role.ADMIN)
def list_audit_entries(request: HttpRequest, paging: Query[Paging], q: str = "") -> dict[str, Any]:
    return listing(audit.search(q), ["-id"], paging)


def _save(request: HttpRequest, user: User, fields: dict[str, Any]) -> User:
    if role := fields.get("role"):
        fields["role"] = Role[role.upper()]
    return valid(UserForm(model_to_dict(user) | fields, instance=user)).save_as(user_of(request))
