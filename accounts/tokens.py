"""Making and revoking API tokens, for the pages and the API alike."""

from django.shortcuts import get_object_or_404

from accounts import audit
from accounts.models import Token, User


def make(user: User, name: str) -> str:
    """Returns the secret, which is kept nowhere."""
    secret = Token.issue(user, name)
    audit.record(user, "Made a token", name)
    return secret


def revoke(user: User, token_id: int) -> Token:
    """An admin may revoke anyone's."""
    token = get_object_or_404(Token.objects.all() if user.is_admin else user.tokens.all(), pk=token_id)
    token.delete()
    audit.record(user, "Revoked a token", f"{token.name} ({token.user.username})")
    return token
