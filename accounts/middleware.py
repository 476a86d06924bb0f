from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRefresh

from accounts import after_sign_in
from accounts.models import Role, Token
from accounts.roles import refuse_below
from common.middleware import is_api, refusal


class TokenMiddleware(MiddlewareMixin):
    """The API knows its callers by token alone. It ignores cookies, and so needs no CSRF check."""

    def process_request(self, request: HttpRequest) -> None:
        if not is_api(request):
            return
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            secret = request.headers.get("X-Okapi-Token", "")  # Where FOLIO's scripts put it.
        tokens = Token.objects.filter(digest=Token.digest_of(secret.strip()), user__is_active=True)
        token = tokens.select_related("user").first()
        request.user = token.user if token else AnonymousUser()
        request.token = token  # type: ignore[attr-defined]
        now = timezone.now()
        if token and (not token.last_used_at or now - token.last_used_at > timedelta(minutes=1)):
            tokens.update(last_used_at=now)


class AccessMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request) if is_api(request) else after_sign_in.answer(request, self.get_response)

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        if getattr(view, "is_public", False):
            return None
        if not request.user.is_authenticated:
            return _ask_to_sign_in(request)
        # Each API operation checks for the role that it needs beyond this.
        role = Role.STAFF if is_api(request) else getattr(view, "required_role", None)
        if role is None:
            raise PermissionDenied
        return refuse_below(role, request)


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if is_api(request):
        response = refusal(request, "Send a valid token, as “Authorization: Bearer TOKEN”.", 401)
        response["WWW-Authenticate"] = "Bearer"
        return response
    if "HX-Request" in request.headers:
        return HttpResponseClientRefresh()
    return redirect_to_login(request.get_full_path())
