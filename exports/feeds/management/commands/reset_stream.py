from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from common.errors import InputError
from exports.feeds import streams


class Command(BaseCommand):
    help = "Have a stream send everything again: its items as modified, and its past deletions."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--as-new", action="store_true", help="Send every item as new, and no past deletions.")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            stream = streams.named(options["name"])
        except InputError as error:
            raise CommandError(error) from error
        streams.reset(stream, None, as_new=options["as_new"])
        self.stdout.write(f"The next export of “{stream}” will send everything again.")
