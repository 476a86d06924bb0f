import shlex
import sys
import time
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand, CommandError, call_command

from accounts.models import User
from common import slots
from common.env import HOME
from jobs import processes, scheduler
from kbapp import demo, installation, services, web
from kbapp.services import install
from kbapp.services.locks import Lock


class Command(BaseCommand):
    help = "Run everything: database, queue, web server, workers and scheduler."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        web.add_port_argument(parser)
        parser.add_argument(
            "--demo",
            action="store_true",
            help="Use sample data, in a folder of its own unless KBAPP_HOME is set.",
        )
        parser.add_argument("--install-missing", action="store_true", help="Install PostgreSQL and Redis if absent.")

    def handle(self, *args: Any, **options: Any) -> None:
        with Lock("serve") as serving, suppress(KeyboardInterrupt):
            if not serving.try_to_take():
                raise CommandError(
                    f"kbapp is already serving {HOME}. Stop it first, or set KBAPP_HOME to another folder."
                )
            web.check_port(web.LOOPBACK, options["port"])
            install.servers(allowed=options["install_missing"])
            with installation.opened(may_create=True, runs_jobs=True):
                self._serve(options["port"], with_demo=options["demo"])

    def _serve(self, port: int, *, with_demo: bool) -> None:
        if not User.objects.exists():
            call_command("add_admin", "admin", stdout=self.stdout)
        with processes.Supervisor(demo.services() if with_demo else {}) as supervisor:
            if with_demo:
                supervisor.keep_running()
                demo.load(self.stdout.write)
                slots.fill("home_tour", "kbapp/tour.html")
                self.stdout.write("The home page lists things to try.")
                program = "./run" if sys.argv[0].endswith("manage.py") else "kbapp"
                self.stdout.write(
                    f"To aim a command at the demo: KBAPP_HOME={shlex.quote(str(HOME))} {program} COMMAND"
                )
            supervisor.programs |= {
                "web server": web.Server(web.LOOPBACK, port).run,
                **processes.workers(),
                "scheduler": scheduler.run,
            }
            supervisor.keep_running()
            while not web.is_listening(port):
                time.sleep(0.05)
                supervisor.keep_running()
            self.stdout.write(
                f"kbapp is running at http://{web.LOOPBACK}:{port}/ with its data in {HOME}. Ctrl-C stops it."
            )
            self.stdout.flush()
            supervisor.run_forever(each_second=services.revive)
