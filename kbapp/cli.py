"""The `kbapp` command: Django's manage.py, with the database and queue running for whatever needs them."""

import gc
import os
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError

from common import stopping
from kbapp import home, schema, services

# These need no database, or decide for themselves when to start one.
SELF_SUFFICIENT = {"check", "document_fields", "drill", "makemigrations", "restore", "serve", "simulate_holdingsiq"}
# The commands of Django and its add-ons that an operator needs.
BORROWED = {
    "axes_reset": "Lift every lock that wrong passwords have caused.",
    "changepassword": "Set a user's password.",
    "check": "Check the settings. Add --deploy on a server.",
}
HELP = ("help", "--help", "-h")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "kbapp.settings"
    stopping.by_interrupt()
    try:
        with stopping.put_off():  # Importing lxml can swallow an interrupt.
            _set_up()
        _run(*sys.argv[1:])
    except CommandError as error:
        print(error, file=sys.stderr)
        sys.exit(error.returncode)
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {error}")
    except KeyboardInterrupt:
        sys.exit(1)


def commands() -> dict[str, str]:
    """What each of the product's commands is for. Django's others work too, but are for developers."""
    own = {name: app for name, app in get_commands().items() if app in settings.PROJECT_APPS}
    return dict(sorted(({name: load_command_class(app, name).help for name, app in own.items()} | BORROWED).items()))


def _set_up() -> None:
    try:
        home.create()
    except OSError as error:
        raise CommandError(f"The data folder cannot be used: {error}. Set KBAPP_HOME to another.") from None
    # What is loaded now stays for good, so collecting it, meanwhile or later, would only take time.
    gc.disable()
    try:
        django.setup()
    except ImproperlyConfigured as error:
        raise CommandError(error) from None
    gc.freeze()
    gc.enable()


def _run(name: str = "help", *arguments: str) -> None:
    if name in HELP and not arguments:
        print("Usage: kbapp COMMAND [OPTIONS]\n")
        for command, purpose in commands().items():
            print(f"  {command:<21}{purpose.partition('. ')[0].rstrip('.')}")
        print("\n`kbapp help COMMAND` gives its options.")
        return
    if name in HELP:
        name, arguments = arguments[0], ("--help",)
    if name not in get_commands():
        raise CommandError(f"There is no command {name!r}. `kbapp help` lists them.", returncode=2)
    with ExitStack() as stack:
        if name not in SELF_SUFFICIENT and not {"-h", "--help"} & {*arguments}:
            from jobs.waiting import still_waiting  # Needs Django set up.

            stack.enter_context(services.running())
            still_waiting.connect(services.revive)
            if name != "migrate":
                schema.migrate()
        # The flag has Django raise a CommandError to us, rather than print it under that name.
        execute_from_command_line(["kbapp", name, "--traceback", *arguments])
