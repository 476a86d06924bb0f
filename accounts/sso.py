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

from accounts import audit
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
        claims = _provider().authorize_access_token(request)["userinfo"]
    except (AuthlibBaseError, JoseError, OSError, KeyError) as error:
        return _failed(request, error)
    # Never by name or email, which at many providers a person can choose.
    subject = f"{claims['iss']} {claims['sub']}"
    user = User.objects.filter(sso_subject=subject).first() or _newcomer(subject, claims)
    if not user.is_active:
        return refusal(request, "Your account may not sign in. Ask an admin.", 403)
    destination = request.session.pop("after_sso", "")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect(destination if destination.startswith("/") else "home")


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


def _newcomer(subject: str, claims: dict[str, Any]) -> User:
    wish = re.sub(r"[^\w.@+-]", "", claims.get("preferred_username") or claims.get("email") or "")[:140] or "user"
    names = (wish if number == 1 else f"{wish}-{number}" for number in count(1))
    username = next(name for name in names if not User.objects.filter(username__iexact=name).exists())
    name, email = (storable(claims.get(claim) or "")[:200] for claim in ("name", "email"))
    user = User(username=username, sso_subject=subject, name=name, email=email)
    user.set_unusable_password()
    user.save()
    audit.record(user, "First signed in by single sign-on", username)
    return user


def _failed(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.warning("Single sign-on failed: %r", error)
    return refusal(request, "Single sign-on did not work. Try again; if it goes on, tell an admin.", 403)
