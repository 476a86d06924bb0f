from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts import audit
from common.errors import InputError
from kbapp import backup, status


class Command(BaseCommand):
    help = "Write the database, stored files and keys to one file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            backup.write(file, self.stderr.write)
        except (InputError, OSError) as error:
            raise CommandError(f"No backup was made: {error}") from error
        audit.record(None, status.BACKED_UP, file.resolve())
        self.stdout.write(f"Backed up to {file}. It holds the secret key, so keep it private.")
