from typing import Any

from django.contrib.auth.management.commands import changepassword
from django.core.management import CommandError

from accounts import access, audit
from accounts.models import User


class Command(changepassword.Command):
    help = "Reset a user's password, which ends their sessions and tokens."

    def handle(self, *args: Any, username: str | None, **options: Any) -> str:
        try:
            user = User.objects.get_by_natural_key(username)
        except User.DoesNotExist:
            raise CommandError(f"There is no user named “{username}”." if username else "Name the user.") from None
        super().handle(*args, username=user.username, **options)
        ended = access.reset(user)
        audit.record(None, "Changed user", user.username, ["password set", ended])
        return f"The password of {user.username} is set: {ended}."
