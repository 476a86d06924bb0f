"""Opens the installation that a command works on, or creates one and says where."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import CommandError
from django.db import connection

from common.env import HOME
from kbapp import home, preflight, schema, services


def place() -> str:
    return str(HOME) if settings.PRIVATE_POSTGRES else f"the database {connection.settings_dict['NAME']}"


def refuse_if_absent() -> None:
    """Refuse a missing private installation before anything starts. An outside database is checked on connecting."""
    if settings.PRIVATE_POSTGRES and not home.has_database():
        home.refuse_if_database_is_lost()
        raise _absent()


@contextmanager
def opened(*, may_create: bool, runs_jobs: bool, migrate: bool = True) -> Iterator[None]:
    with services.running():
        preflight.check_database()
        if is_new := not preflight.has_tables():
            if not may_create:
                raise _absent()
            if home.has_files():  # The purge would take them for strays.
                raise CommandError(
                    f"The database is empty, but {home.FILES} holds an installation's files. "
                    "Check DATABASE_URL, or run `kbapp restore` again if it was interrupted."
                )
        if runs_jobs:
            preflight.check_queue_and_storage()
        if is_new:
            print(f"Creating a new installation in {place()}.", file=sys.stderr)
        if migrate:
            schema.migrate()
        yield


def _absent() -> CommandError:
    setting = "KBAPP_HOME" if settings.PRIVATE_POSTGRES else "DATABASE_URL"
    return CommandError(
        f"There is no kbapp installation in {place()}. Set {setting} to yours, or start one with `kbapp serve`."
    )
