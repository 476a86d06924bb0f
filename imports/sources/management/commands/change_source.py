from argparse import ArgumentParser
from typing import Any

from imports.sources import forms
from imports.sources.commands import SavingCommand
from imports.sources.jobs import named


class Command(SavingCommand):
    help = "Change, pause or delete a source."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", metavar="NAME")
        parser.add_argument("--name", metavar="NAME", help="A new name.")
        parser.add_argument("--delete", action="store_true", help="What it loaded stays.")
        self.add_source_options(parser, is_new=False)

    def handle(self, *args: Any, **options: Any) -> None:
        source = named(options["source"])
        if options["delete"]:
            forms.delete(source, None)
            self.stdout.write(f"Deleted “{source}”.")
        else:
            self.save(options, source)
