from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from common.errors import InputError
from jobs.commands import existing_file
from kbapp import backup, installation, preflight, schema, services


class Command(BaseCommand):
    help = "Restore a backup into an empty data folder."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=existing_file)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        with backup.open_checked(file) as archive, services.running():
            preflight.check_database()
            try:
                backup.restore(archive, self.stdout.write)
            except (InputError, OSError) as error:
                raise CommandError(f"The restore stopped, and can be run again: {error}") from error
            schema.migrate()
        self.stdout.write(f"Restored into {installation.place()}.")
