"""Turns KBAPP_MAIL_URL into Django's mail settings."""

from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from common.env import env

IMPLICIT_TLS_PORT = 465
STARTTLS_PORTS = (25, 587)
DEFAULT_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": IMPLICIT_TLS_PORT, "smtp+ssl": IMPLICIT_TLS_PORT}


def mail_settings(url: str) -> dict[str, Any]:
    try:
        found: dict[str, Any] = env.email_url_config(url or "dummymail://")
    except (ImproperlyConfigured, ValueError):
        raise ImproperlyConfigured(
            "Set KBAPP_MAIL_URL to an address such as smtp+tls://user:secret@mail.example.org:587."
        ) from None
    if (scheme := urlsplit(url).scheme) in DEFAULT_PORTS:
        port = found["EMAIL_PORT"] = found["EMAIL_PORT"] or DEFAULT_PORTS[scheme]
        # django-environ takes smtps for STARTTLS, and on port 465 each side would wait for the other to speak.
        if port == IMPLICIT_TLS_PORT or (scheme == "smtps" and port not in STARTTLS_PORTS):
            found.update(EMAIL_USE_SSL=True, EMAIL_USE_TLS=False)
    return found
