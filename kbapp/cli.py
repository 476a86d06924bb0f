"""The `kbapp` command: Django's manage.py, with the database and queue running for whatever needs them."""

import gc
import os
import sys
from argparse import ArgumentParser
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import (
    CommandError,
    ManagementUtility,
    execute_from_command_line,
    get_commands,
    load_command_class,
)
from django.db import OperationalError
from platformdirs import user_data_dir

from common import stopping
from common.env import env
from kbapp import home, services

# These need no database, or decide for themselves when to start one.
SELF_SUFFICIENT = {"check", "document_fields", "drill", "makemigrations", "restore", "serve", "simulate_holdingsiq"}
# These make an installation where there is none. Any other command would find nothing in it to work on.
CREATING = {
    *("add_admin", "add_connection", "add_source", "create_stream", "import_marc", "load_instances", "load_kbart"),
    *("add_oai_feed", "migrate", "scheduler", "web", "worker"),
}
# These need Redis and storage, as does every command that runs a job.
SERVERS = {"scheduler", "web", "worker"}
# The commands of Django and its add-ons that an operator needs.
BORROWED = {
    "axes_reset": "Lift every lock that wrong passwords have caused.",
    "check": "Check the settings. Add --deploy on a server.",
}
HELP = ("help", "--help", "-h")


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "kbapp.settings"
    _give_the_demo_its_own_folder(*sys.argv[1:])
    stopping.by_interrupt()
    try:
        with stopping.put_off():  # Importing lxml can swallow an interrupt.
            _set_up()
        _run(*sys.argv[1:])
    except CommandError as error:
        print(error, file=sys.stderr)
        sys.exit(error.returncode)
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {' '.join(str(error).split())}")
    except KeyboardInterrupt:
        sys.exit(1)


def commands() -> dict[str, str]:
    """What each of the product's commands is for. Django's others work too, but are for developers."""
    own = {name: app for name, app in get_commands().items() if app in settings.PROJECT_APPS}
    return dict(sorted(({name: load_command_class(app, name).help for name, app in own.items()} | BORROWED).items()))


def _give_the_demo_its_own_folder(name: str = "", *arguments: str) -> None:
    """Re-executes, since the data folder is fixed at import. The real installation's settings.env is not yet read."""
    if name != "serve" or env.str("KBAPP_HOME", ""):
        return
    parser = ArgumentParser(add_help=False)
    parser.add_argument("--demo", action="store_true")
    if parser.parse_known_args(arguments)[0].demo:
        shared = ("DATABASE_URL", "REDIS_URL", "KBAPP_S3_BUCKET")
        environment = {variable: value for variable, value in os.environ.items() if variable not in shared}
        command = [sys.executable, *sys.orig_argv[1:]]
        os.execve(sys.executable, command, environment | {"KBAPP_HOME": user_data_dir("kbapp-demo")})


def _set_up() -> None:
    home.refuse_other_users()
    # What is loaded now is never garbage, so the collector need not scan it, now or later.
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
        if not {"-h", "--help"} & {*arguments}:
            _prepare(name, stack)
        # With --traceback Django re-raises a CommandError, so `main` can print it without the class name.
        execute_from_command_line(["kbapp", name, "--traceback", *arguments])


def _prepare(name: str, stack: ExitStack) -> None:
    # These need Django set up.
    from jobs.waiting import still_waiting
    from kbapp import installation

    if name not in SELF_SUFFICIENT | CREATING:
        installation.refuse_if_absent()
    try:
        home.create()
    except OSError as error:
        raise CommandError(f"The data folder cannot be used: {error}. Set KBAPP_HOME to another.") from None
    if not env.str("KBAPP_SECRET_KEY", ""):
        settings.SECRET_KEY = home.SECRET_KEY.read_text()  # It may not have been there when the settings were read.
    if name not in SELF_SUFFICIENT:
        runs_jobs = name in SERVERS or getattr(ManagementUtility().fetch_command(name), "runs_a_job", False)
        stack.enter_context(
            installation.opened(may_create=name in CREATING, runs_jobs=runs_jobs, migrate=name != "migrate")
        )
        still_waiting.connect(services.revive)
