from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts import audit
from common.errors import InputError
from kbapp import backup, installation, status


class Command(BaseCommand):
    help = "Write the database, stored files and keys to one file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            file, lost = backup.write(file)
        except (InputError, OSError) as error:
            raise CommandError(f"No backup was made: {error}") from error
        if lost:
            raise CommandError(
                f"The backup in {file} is incomplete. Storage has lost {len(lost):,} of its files, such as {lost[0]}.",
                returncode=3,
            )
        audit.record(None, status.BACKED_UP, file.resolve())
        self.stdout.write(f"Backed up {installation.place()} to {file}. It holds the secret key, so keep it private.")
