"""What admins do to feeds, from a page, a command or the API."""

import secrets
from typing import Any

from django.db import transaction
from django.db.models.signals import pre_delete
from django.dispatch import receiver
from django.http import HttpRequest
from django.urls import reverse

from accounts import audit
from accounts.models import Token, User
from catalog.search.models import SavedSearch
from changes import service
from common.errors import InputError
from common.secret_addresses import absolute
from common.secrets import decrypt, encrypt
from exports.marc.models import ExportProfile
from exports.oai.catching_up import lock_until_commit
from exports.oai.models import Feed


def with_secret(secret: str) -> Feed:
    return Feed.objects.only("pk").get(secret_digest=Token.digest_of(secret))


def address_with(secret: str, request: HttpRequest | None = None) -> str:
    return absolute(reverse("oai:answer", args=[secret]), request)


def address_of(feed: Feed, request: HttpRequest | None = None) -> str | None:
    """None once it is revoked."""
    return address_with(decrypt(feed.encrypted_secret), request) if feed.encrypted_secret else None


def set_secret(feed: Feed) -> None:
    secret = secrets.token_hex(20)
    feed.secret_digest, feed.encrypted_secret = Token.digest_of(secret), encrypt(secret)
    feed.save(update_fields=["secret_digest", "encrypted_secret"])


@transaction.atomic
def renew_address(feed: Feed, user: User | None) -> None:
    set_secret(feed)
    audit.record(user, "Gave OAI-PMH feed a new address", feed)


@transaction.atomic
def revoke_address(feed: Feed, user: User | None) -> None:
    Feed.objects.filter(pk=feed.pk).update(secret_digest="", encrypted_secret="")
    audit.record(user, "Revoked address of OAI-PMH feed", feed)


@transaction.atomic
def carry_on(feed: Feed, user: User | None) -> None:
    """After a restore: its harvesters took nothing since the backup, as when kbapp has moved to another server."""
    Feed.objects.filter(pk=feed.pk).update(restored_at=None)
    audit.record(user, "Confirmed that the harvesters of an OAI-PMH feed are in step", feed)


@transaction.atomic
def delete(feed: Feed, user: User | None) -> None:
    lock_until_commit(feed.pk)  # Or a catch-up's new entries would be left behind.
    if Feed.objects.filter(pk=feed.pk).exists():
        audit.record(user, "Deleted OAI-PMH feed", feed)
        feed.delete()
        service.delete_markers(feed.stream_id)
        feed.stream.delete()


@receiver(pre_delete, sender=ExportProfile)
@receiver(pre_delete, sender=SavedSearch)
def refuse_while_used(instance: ExportProfile | SavedSearch, **_: Any) -> None:
    if feed := Feed.objects.filter(
        **{"profile" if isinstance(instance, ExportProfile) else "searches": instance}
    ).first():
        raise InputError(f"The OAI-PMH feed “{feed}” uses “{instance}”. Change or delete that feed first.")
