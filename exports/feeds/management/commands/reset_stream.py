from argparse import ArgumentParser
from typing import Any

from common.commands import PlainCommand
from exports.feeds import restores, streams


class Command(PlainCommand):
    help = "Have a stream send everything again: its items as modified, and its past deletions."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        how = parser.add_mutually_exclusive_group()
        how.add_argument("--as-new", action="store_true", help="Send every item as new, and no past deletions.")
        how.add_argument("--carry-on", action="store_true", help="After a restore: it took nothing since the backup.")

    def handle(self, *args: Any, **options: Any) -> None:
        stream = streams.named(options["name"])
        if options["carry_on"]:
            restores.carry_on(stream, None)
            self.stdout.write(f"“{stream}” carries on from where the backup left it.")
            return
        streams.reset(stream, None, as_new=options["as_new"])
        self.stdout.write(f"The next export of “{stream}” will send everything again.")
