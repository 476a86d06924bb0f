"""How django-axes tells callers apart, and what it says to one that it has locked out."""

from typing import Any

from axes.models import AccessAttempt
from axes.utils import reset
from django.conf import settings
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from accounts.models import User, caseless
from common.middleware import refusal


def client_address(request: HttpRequest) -> str:
    # Our own proxy appends the last entry. The client can forge the others.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return (settings.BEHIND_PROXY and forwarded) or str(request.META.get("REMOTE_ADDR", ""))


def client_username(request: HttpRequest, credentials: dict[str, Any] | None) -> str:
    """Case-folded, so that each capitalisation of a name does not get its own five guesses."""
    return caseless((credentials or request.POST).get("username") or "")


def locked_names() -> set[str]:
    """The caseless usernames that are locked out from some address."""
    recent = AccessAttempt.objects.filter(attempt_time__gte=timezone.now() - settings.AXES_COOLOFF_TIME)
    by_address = recent.values("username", "ip_address").annotate(failures=Sum("failures_since_start"))
    return {each["username"] for each in by_address.filter(failures__gte=settings.AXES_FAILURE_LIMIT)}


def unlock(user: User) -> None:
    reset(username=caseless(user.username))


def locked_out(request: HttpRequest, *_: Any) -> HttpResponse:
    minutes = settings.AXES_COOLOFF_TIME.seconds // 60
    return refusal(request, f"Too many wrong passwords. Try again in {minutes} minutes, or ask an admin.", 429)
