from argparse import ArgumentParser
from typing import Any

from imports.sources.commands import SavingCommand


class Command(SavingCommand):
    help = "Add a source of title lists or MARC files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        self.add_source_options(parser, is_new=True)

    def handle(self, *args: Any, **options: Any) -> None:
        self.save(options, None)
