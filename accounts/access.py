"""Revoking a user's sessions and API tokens."""

from django.db import transaction
from django.db.models import F
from django.template.defaultfilters import pluralize

from accounts import throttle
from accounts.models import User


@transaction.atomic
def end(user: User) -> str:
    """Sign the user out everywhere and delete their tokens. Returns a summary for the audit trail."""
    # The update locks the row, which `tokens.make` also locks, so no token is made meanwhile.
    User.objects.filter(pk=user.pk).update(session_epoch=F("session_epoch") + 1)
    user.refresh_from_db(fields=["session_epoch"])
    count = user.tokens.count()
    user.tokens.all().delete()
    return f"sessions ended, {count} token{pluralize(count)} revoked"


def reset(user: User) -> str:
    """After an admin has set the user's password: lift any lock-out too."""
    throttle.unlock(user)
    return end(user)
