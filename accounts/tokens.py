"""Making and revoking API tokens, for the pages and the API alike."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from accounts import audit
from accounts.models import Token, User
from accounts.roles import user_of


def _token_of(request: HttpRequest) -> Token | None:
    """The token that authenticated the request, set by `accounts.middleware`."""
    return getattr(request, "token", None)


def _lock(user_id: int) -> User:
    return User.objects.select_for_update(no_key=True).get(pk=user_id)


@transaction.atomic
def make(request: HttpRequest, name: str) -> str:
    """Returns the secret, which is kept nowhere."""
    user, maker = user_of(request), _token_of(request)
    if _lock(user.pk).session_epoch != user.session_epoch or (maker and not user.tokens.filter(pk=maker.pk).exists()):
        raise PermissionDenied("Your access has just been ended.")
    secret = Token.issue(user, name, maker)
    audit.record(user, "Made a token", f"{name}, with the token {maker}" if maker else name)
    return secret


@transaction.atomic
def revoke(request: HttpRequest, token_id: int) -> Token:
    """Also revokes the tokens made with it, unless the request uses it or one of those (key rotation)."""
    user = user_of(request)
    token = get_object_or_404(Token.objects.all() if user.is_admin else user.tokens.all(), pk=token_id)
    _lock(token.user_id)
    made = _descendants(token)
    if _token_of(request) in [token, *made]:
        token.made.update(made_by=token.made_by)
        made = []
    for each in [token, *made]:
        audit.record(user, "Revoked a token", f"{each.name} ({token.user.username})")
    token.delete()
    return token


def _descendants(token: Token) -> list[Token]:
    found = {token.pk: token}
    for each in token.user.tokens.order_by("pk"):  # A maker is older than what it made.
        if each.made_by_id in found:
            found[each.pk] = each
    return list(found.values())[1:]
