from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand

from jobs import processes, scheduler


class Command(BaseCommand):
    help = "Run this host's workers, restarting any that die."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--with-scheduler", action="store_true", help="Run a scheduler too.")

    def handle(self, *args: Any, with_scheduler: bool, **options: Any) -> None:
        programs = processes.workers() | {"scheduler": scheduler.run if with_scheduler else scheduler.keep_recovering}
        with suppress(KeyboardInterrupt), processes.Supervisor(programs) as supervisor:
            supervisor.run_forever()
