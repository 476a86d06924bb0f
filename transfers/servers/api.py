from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from accounts.roles import Role, api_requires, user_of
from common.api import Listing, Paging, listing, valid
from transfers.servers import connecting, forms
from transfers.servers.models import Server

router = Router(tags=["Servers"])


class ServerIn(Schema):
    username: str | None = None
    password: str | None = None
    header: str | None = Field(None, description="Such as `Authorization: Bearer 1234`.")
    make_key: bool | None = Field(None, description="Make a key for SFTP.")
    region: str | None = None


class SignInIn(ServerIn):
    server: int | None = Field(None, description="A saved sign-in, where the address has several.")
    endpoint: str | None = None


class ServerOut(Schema):
    id: int
    origin: str
    sign_in: str
    is_unencrypted: bool
    public_key: str
    fingerprint: str
    offered_fingerprint: str = Field(description="A changed host key, which stops its transfers until it is accepted.")


class HostKeyIn(Schema):
    fingerprint: str


@router.get("/servers", response=Listing[ServerOut])
@api_requires(Role.ADMIN)
def list_servers(request: HttpRequest, paging: Query[Paging]) -> dict[str, Any]:
    return listing(Server.objects.all(), ["origin", "id"], paging)


@router.patch("/servers/{int:server_id}", response=ServerOut)
@api_requires(Role.ADMIN)
def change_server(request: HttpRequest, server_id: int, body: ServerIn) -> Server:
    """Change the credentials of all of its sources and destinations."""
    return valid(forms.ServerForm(get_object_or_404(Server, pk=server_id), body.dict())).save_as(user_of(request))


@router.put("/servers/{int:server_id}/host-key", response=ServerOut)
@api_requires(Role.ADMIN)
def accept_host_key(request: HttpRequest, server_id: int, body: HostKeyIn) -> Server:
    connecting.accept_host_key(server := get_object_or_404(Server, pk=server_id), body.fingerprint, user_of(request))
    return server
