"""Addresses that need no sign-in, since knowing one is the permission."""

import logging
import re

from django.conf import settings
from django.http import HttpRequest

from common.env import HOME

# Patterns for what comes before the secret in their paths.
PREFIXES = ("/oai/", "/feeds/(?:latest|link)/[0-9]+/")
# The port that the web server last listened on.
PORT_FILE = HOME / "port"
_SECRET = re.compile(f"({'|'.join(PREFIXES)})[A-Za-z0-9_.:-]{{16,}}")


def absolute(path: str, request: HttpRequest | None = None) -> str:
    """Under KBAPP_URL, or else as this request or this machine reaches kbapp."""
    if settings.PUBLIC_URL:
        return f"{settings.PUBLIC_URL}{path}"
    if request:
        return request.build_absolute_uri(path)
    return f"http://127.0.0.1:{PORT_FILE.read_text() if PORT_FILE.exists() else 8000}{path}"


class HideSecrets(logging.Filter):
    """Django and gunicorn log the path of a request that fails."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg, record.args = _SECRET.sub(r"\1…", record.getMessage()), None
        return True
