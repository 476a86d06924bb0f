"""The `kbapp` command: Django's manage.py, with the database and queue running for whatever needs them."""

import os
import signal
import sys
from contextlib import ExitStack

import django
from django.core.management import CommandError, execute_from_command_line, get_commands

from kbapp import home, schema, services

# These need no database, or decide for themselves when to start one.
SELF_SUFFICIENT = {"check", "document_fields", "drill", "makemigrations", "restore", "serve", "simulate_holdingsiq"}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "kbapp.settings"
    arguments = sys.argv[1:] or ["help"]
    # Leaves by way of the clean-up below, as Ctrl-C does.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    try:
        home.create()
        django.setup()
        with ExitStack() as stack:
            if arguments[0] not in (*get_commands(), "help", "--help", "-h", "version", "--version"):
                raise CommandError(f"There is no command {arguments[0]!r}. `kbapp help` lists them.", returncode=2)
            if _needs_database(arguments):
                stack.enter_context(services.running())
                if arguments[0] != "migrate":
                    schema.migrate()
            # The flag has Django raise a CommandError to us, rather than print it under that name.
            flags = ["--traceback"] if arguments[0] in get_commands() else []
            execute_from_command_line(["kbapp", arguments[0], *flags, *arguments[1:]])
    except CommandError as error:
        print(error, file=sys.stderr)
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(1)


def _needs_database(arguments: list[str]) -> bool:
    return arguments[0] in get_commands().keys() - SELF_SUFFICIENT and not {"-h", "--help"} & {*arguments}
