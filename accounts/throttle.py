"""How django-axes tells callers apart, and what it says to one that it has locked out."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from common.middleware import refusal


def client_address(request: HttpRequest) -> str:
    # Only the last entry is our own proxy's word. The caller can write the others.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return (settings.BEHIND_PROXY and forwarded) or str(request.META.get("REMOTE_ADDR", ""))


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    return refusal(request, f"Too many wrong passwords. Try again in {minutes} minutes.", 429)
