from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand

from jobs.processes import Supervisor
from kbapp import web


class Command(BaseCommand):
    help = "Serve the pages and the API, without workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        web.add_port_argument(parser)
        parser.add_argument("--host", default=web.LOOPBACK, help="The address to listen on (default 127.0.0.1).")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        web.check_port(host, port)
        with (
            suppress(KeyboardInterrupt),
            Supervisor({"web server": web.Server(host, port).run}) as supervisor,
        ):
            supervisor.run_forever()
