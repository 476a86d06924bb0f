"""Ending what a user's old password or standing let in."""

from django.db import transaction
from django.db.models import F
from django.template.defaultfilters import pluralize

from accounts import throttle
from accounts.models import User


@transaction.atomic
def end(user: User) -> str:
    """Sign them out everywhere and revoke their tokens, for good. Returns that in words."""
    # The update locks the row, which `tokens.make` also locks, so no token is made meanwhile.
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db(fields=["session_epoch"])
    count = user.tokens.count()
    user.tokens.all().delete()
    return f"sessions ended, {count} token{pluralize(count)} revoked"


def reset(user: User) -> str:
    """For when someone else has set their password."""
    throttle.unlock(user)
    return end(user)
