"""Connecting to a server, and keeping its host key."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

import transfers
from accounts import audit
from accounts.models import User
from common.errors import InputError
from transfers import Credentials, keys
from transfers.servers.models import Server


@contextmanager
def connect(server: Server, url: str, roots: Sequence[Path]) -> Iterator[transfers.Remote]:
    """`roots` are the folders that a file:// address may lie in."""
    location = transfers.Location(
        url,
        server.credentials,
        host_key=server.host_key,
        endpoint=server.endpoint,
        region=server.region,
        roots=roots,
        max_bytes=settings.MAX_UPLOAD_BYTES,
        max_seconds=settings.MAX_FETCH_MINUTES * 60,
    )
    try:
        with transfers.connect(location) as remote:
            if remote.host_key and not server.host_key:
                server.host_key = remote.host_key
                _of_host(server).filter(host_key="").update(host_key=remote.host_key)
            if server.offered_host_key:  # The known key is back.
                server.offered_host_key = ""
                _of_host(server).update(offered_host_key="")
            yield remote
    except transfers.HostKeyChangedError as error:
        _of_host(server).update(offered_host_key=error.offered)
        raise InputError(f"{error} If its operator confirms it, accept it on the page of server {server.pk}.") from None


def _of_host(server: Server) -> QuerySet[Server]:
    """A host has one key, however many accounts the library has there."""
    return Server.objects.filter(origin=server.origin)


@transaction.atomic
def accept_host_key(server: Server, fingerprint: str, user: User | None) -> None:
    """The admin names the key that they checked, in case yet another has been offered since."""
    if not server.offered_host_key or fingerprint.split()[:1] != server.offered_fingerprint.split()[:1]:
        raise InputError("That is not the host key that the server last offered.")
    _of_host(server).update(host_key=server.offered_host_key, offered_host_key="")
    audit.record(user, "Accepted host key", server.origin, [f"{server.fingerprint} → {server.offered_fingerprint}"])
    server.refresh_from_db()


def readable_credentials(server: Server) -> Credentials:
    """Empty if they were saved under another secret key, so that they can be typed again."""
    with suppress(InputError):
        return server.credentials
    return Credentials()


def choose(wanted: Server, typed: Credentials, *, with_key: bool) -> Server:
    """The saved server that these credentials mean, or else `wanted` with them, unsaved."""
    known = [*_of_host(wanted).filter(endpoint=wanted.endpoint)]

    def fits(server: Server) -> bool:
        saved = readable_credentials(server)
        same = all(getattr(typed, name) in ("", getattr(saved, name)) for name in ("username", "password", "header"))
        return same and bool(saved.private_key or not with_key) and wanted.region in ("", server.region)

    fitting = [*filter(fits, known)]
    if len(fitting) > 1:
        fitting = [each for each in fitting if readable_credentials(each) == typed][:1]
        if not fitting:
            raise InputError(f"{wanted.origin} has several saved sign-ins. Choose the server.")
    if fitting:
        return fitting[0]
    private_key, wanted.public_key = keys.new_pair() if with_key else ("", "")
    wanted.credentials = Credentials(typed.username, typed.password, private_key, typed.header)
    if known:
        wanted.host_key, wanted.offered_host_key = known[0].host_key, known[0].offered_host_key
    return wanted


def forget_unused(origin: str) -> None:
    """So that no secret outlives its last source or destination."""
    unused = {relation.name: None for relation in Server._meta.related_objects}
    Server.objects.filter(origin=origin, **unused).delete()
