import json
from dataclasses import asdict

from django.db import models
from django.urls import reverse

from common import secrets
from transfers import Credentials, addresses, keys


class Server(models.Model):
    """An origin with its credentials. The origin never changes, so they cannot be sent elsewhere."""

    origin = models.TextField(editable=False)
    # S3 only.
    endpoint = models.TextField(blank=True, editable=False)
    region = models.TextField(blank=True)
    encrypted_credentials = models.TextField(blank=True)
    # How it signs in, in words that hold no secret.
    sign_in = models.TextField(blank=True)
    public_key = models.TextField(blank=True)
    host_key = models.TextField(blank=True)
    # What the server showed instead, until an admin accepts it.
    offered_host_key = models.TextField(blank=True)

    class Meta:
        ordering = ["origin", "pk"]

    def __str__(self) -> str:
        return f"{self.origin}{self.sign_in and ', '}{self.sign_in} (server {self.pk})"

    def get_absolute_url(self) -> str:
        return reverse("servers:server", args=[self.pk])

    @property
    def users(self) -> list[models.Model]:
        """Its sources and destinations."""
        return [each for relation in self._meta.related_objects for each in getattr(self, relation.name).all()]

    @property
    def scheme(self) -> str:
        return self.origin.partition(":")[0]

    @property
    def is_unencrypted(self) -> bool:
        return (self.endpoint or self.origin).partition(":")[0] in addresses.UNENCRYPTED

    @property
    def credentials(self) -> Credentials:
        stored = self.encrypted_credentials
        return Credentials(**json.loads(secrets.decrypt(stored))) if stored else Credentials()

    @credentials.setter
    def credentials(self, given: Credentials) -> None:
        self.encrypted_credentials = "" if given == Credentials() else secrets.encrypt(json.dumps(asdict(given)))
        # On the web a username is often a token.
        is_web = self.scheme in addresses.WEB
        means = {"a password": given.password or (is_web and given.username), "a key": given.private_key}
        used = " and ".join(name for name, value in (means | {"a header": given.header}).items() if value)
        who = f"as {given.username}" if given.username and not is_web else ""
        self.sign_in = f"{who} {used and 'with '}{used}".strip()

    @property
    def fingerprint(self) -> str:
        return self.host_key and keys.fingerprint(self.host_key)

    @property
    def offered_fingerprint(self) -> str:
        return self.offered_host_key and keys.fingerprint(self.offered_host_key)
