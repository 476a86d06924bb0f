"""Single sign-on by OpenID Connect. The provider says who someone is; only an admin gives them a role."""

import logging
import re
from itertools import count
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from joserfc.errors import JoseError

from accounts import after_sign_in, audit
from accounts.models import User
from accounts.roles import public
from common.middleware import refusal
from common.text import storable

logger = logging.getLogger(__name__)


@public
def start(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    request.session["after_sso"] = wanted if url_has_allowed_host_and_scheme(wanted, None) else ""
    try:
        callback = request.build_absolute_uri(reverse("accounts:sso_callback"))
        response: HttpResponse = _provider().authorize_redirect(request, callback)
    except OSError as error:
        return _failed(request, error)
    return response


@public
def finish(request: HttpRequest) -> HttpResponse:
    try:
        provider = _provider()
        token = provider.authorize_access_token(request)
        identity = token["userinfo"]  # authlib's name for the ID token's claims.
        # Users are matched by issuer and subject, since many providers let a person choose a name or email.
        subject = f"{identity['iss']} {identity['sub']}"
        user = User.objects.filter(sso_subject=subject).first()
        claims = {**identity, **_user_info(provider, token, is_needed=not (user or _preferred_username(identity)))}
    except (AuthlibBaseError, JoseError, OSError, KeyError, ValueError) as error:
        return _failed(request, error)
    user = user or _create_user(subject, claims)
    if not user.is_active:
        return refusal(request, "Your account may not sign in. Ask an admin.", 403)
    user.name, user.email = user.name or _text(claims, "name"), user.email or _text(claims, "email")
    user.save(update_fields=["name", "email"])
    destination = request.session.pop("after_sso", "")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return after_sign_in.remember(redirect(destination if destination.startswith("/") else "home"))


def _provider() -> Any:
    if not settings.OIDC_ISSUER:
        raise Http404
    return OAuth().register(
        "provider",
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        client_kwargs={"scope": "openid profile email", "code_challenge_method": "S256", "default_timeout": 10},
    )


def _user_info(provider: Any, token: dict[str, Any], *, is_needed: bool) -> dict[str, Any]:
    """OIDC Core 5.4 puts the name and email here, and not in the ID token."""
    if "userinfo_endpoint" not in provider.load_server_metadata():
        return {}
    try:
        claims = dict(provider.userinfo(token=token))
    except OSError as error:
        if is_needed:
            raise
        logger.warning("The sign-on provider's UserInfo did not answer: %r", error)
        return {}
    if claims.get("sub") != token["userinfo"]["sub"]:  # Core 5.3.2. Older releases of authlib do not check.
        raise ValueError("UserInfo is about someone other than the ID token is.")
    return claims


def _text(claims: dict[str, Any], name: str) -> str:
    return storable(str(claims.get(name) or ""))[:200]


def _preferred_username(claims: dict[str, Any]) -> str:
    candidates = (User.normalize_username(_text(claims, name)) for name in ("preferred_username", "email", "name"))
    return next(filter(None, (re.sub(r"[^\w.@+-]", "", wanted)[:140] for wanted in candidates)), "")


def _create_user(subject: str, claims: dict[str, Any]) -> User:
    wanted = _preferred_username(claims) or "user"
    names = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    username = next(name for name in names if not User.objects.named(name).exists())
    user = User(username=username, sso_subject=subject)
    user.set_unusable_password()
    user.save()
    audit.record(user, "First signed in by single sign-on", username)
    return user


def _failed(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.warning("Single sign-on failed: %r", error)
    return refusal(request, "Single sign-on did not work. Try again; if it goes on, tell an admin.", 403)
