from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from django import forms
from django.db import transaction

from accounts import audit
from accounts.models import User
from common.editing import Editing
from common.errors import InputError
from transfers import Credentials, addresses, folder, keys
from transfers.http import HEADER
from transfers.servers import connecting
from transfers.servers.models import Server


def _secret(**options: Any) -> forms.CharField:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(required=False, max_length=4000, widget=widget, strip=False, **options)


class CredentialsForm(forms.Form):
    username = forms.CharField(required=False, max_length=500, help_text="For S3, the access key's ID.")
    password = _secret(help_text="For S3, the secret key.")
    header = _secret(label="Header with a token", help_text="For a web address, such as Authorization: Bearer 1234.")
    make_key = forms.BooleanField(label="For SFTP, make a key to sign in with", required=False)
    region = forms.RegexField(r"^[a-z0-9]+(-[a-z0-9]+)*$", label="S3 region", required=False, max_length=50)

    def clean_header(self) -> str:
        header: str = self.cleaned_data["header"].strip()
        if header and not HEADER.fullmatch(header):
            raise forms.ValidationError("Give the header's name, a colon and its value.")
        return header


class ServerForm(Editing, CredentialsForm):
    """What is left empty stays as it is."""

    def __init__(self, server: Server, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(data, initial={"region": server.region})
        self.server = server
        for name, schemes in {"header": addresses.WEB, "make_key": ["sftp"], "region": ["s3"]}.items():
            if server.scheme not in schemes:
                del self.fields[name]

    @transaction.atomic
    def save_as(self, user: User | None) -> Server:
        given, server = self.cleaned_data, self.server
        changes = {name: given[name] for name in ("username", "password", "header") if given.get(name)}
        if given.get("make_key"):
            changes["private_key"], server.public_key = keys.new_pair()
        server.credentials = replace(connecting.readable_credentials(server), **changes)
        server.region = given.get("region") or server.region
        server.save(update_fields=["encrypted_credentials", "sign_in", "public_key", "region"])
        audit.record(user, "Changed server", server, [f"{name.replace('_', ' ')} set" for name in changes])
        return server


class SignInForm(CredentialsForm):
    """Mix it into a form that has a `url`. servers/sign_in.html draws the fields."""

    server = forms.ModelChoiceField(
        Server.objects.exclude(encrypted_credentials="", endpoint=""),
        label="Saved sign-in",
        required=False,
        empty_label="Go by the address",
    )
    endpoint = forms.CharField(label="S3 endpoint", required=False, help_text="Only for a service other than Amazon's.")

    def clean_endpoint(self) -> str:
        if not (endpoint := self.cleaned_data["endpoint"]):
            return ""
        try:
            addresses.check_literal(endpoint)
            if addresses.split(endpoint).scheme not in addresses.WEB:
                raise InputError("An endpoint begins with https:// or http://.")
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return addresses.origin(endpoint)

    def choose_server(self) -> None:
        """Call it from clean(). It sets `chosen_server`, which may be unsaved."""
        try:
            self.chosen_server = self._server(self.cleaned_data)
        except InputError as error:
            self.add_error("server", str(error))

    def _server(self, data: dict[str, Any]) -> Server:
        parts, origin = addresses.split(data["url"]), addresses.origin(data["url"])
        typed = Credentials(
            data["username"] or unquote(parts.username or ""),
            data["password"] or unquote(parts.password or ""),
            header=data["header"],
        )
        # Credentials in the address move to the server, so that changing them there is enough.
        data["url"] = data["url"].replace(parts.netloc, parts.netloc.rpartition("@")[2], 1)
        chosen: Server | None = data["server"]
        is_unchanged = bool(chosen and chosen.pk == self.initial.get("server"))
        is_typed = typed != Credentials() or data["make_key"] or data["endpoint"] or data["region"]
        if chosen and chosen.origin != origin and not is_unchanged:
            raise InputError(f"That sign-in is for {chosen.origin}, not {origin}.")
        if chosen and chosen.origin == origin:
            if not is_typed:
                return chosen
            typed = replace(typed, username=typed.username or connecting.readable_credentials(chosen).username)
            data.update(endpoint=data["endpoint"] or chosen.endpoint, region=data["region"] or chosen.region)
        wanted = Server(origin=origin, endpoint=data["endpoint"], region=data["region"])
        server = connecting.choose(wanted, typed, with_key=data["make_key"] and parts.scheme == "sftp")
        if not server.pk and parts.scheme == "sftp" and not (typed.username and (typed.password or server.public_key)):
            raise InputError("SFTP needs a username, and a password or a key.")
        return server


def initial_server(server: Server | None) -> int | None:
    """For `SignInForm.server`, which offers only the servers that the address alone would not find."""
    return server.pk if server and (server.encrypted_credentials or server.endpoint) else None


def check_address(url: str, roots: Sequence[Path]) -> None:
    """Refuse what can be refused without connecting."""
    addresses.check_literal(url)
    if (parts := addresses.split(url)).scheme == "file":
        with suppress(OSError):
            roots[0].mkdir(exist_ok=True)
        folder.check(Path(unquote(parts.path)), roots)
