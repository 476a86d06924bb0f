from typing import Any

from django.core.management import BaseCommand, CommandError

from common.errors import InputError


class PlainCommand(BaseCommand):
    """A command that runs no job. An InputError becomes a message and exit status 1."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except InputError as error:
            raise CommandError(error) from error
