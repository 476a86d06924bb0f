from argparse import ArgumentParser
from typing import Any

from common.commands import PlainCommand
from imports.sources import bulk
from jobs.commands import existing_file


class Command(PlainCommand):
    help = "Add a source for each row of a CSV file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=existing_file, metavar="FILE", help=f"Headings: {', '.join(bulk.COLUMNS)}.")

    def handle(self, *args: Any, **options: Any) -> None:
        for source in bulk.add_from(options["file"], None):
            self.stdout.write(f"Saved “{source}”.")
