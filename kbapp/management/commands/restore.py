from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from common import stopping
from common.errors import InputError
from exports.feeds import restores
from exports.oai import catching_up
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
            with stopping.put_off():  # The restore cannot be run again, so nothing else would mark the consumers.
                schema.migrate()
                consumers = restores.mark_every_stream() + catching_up.after_restore()
        self.stdout.write(f"Restored into {installation.place()}.")
        if consumers:
            self.stdout.write("Consumers of changes may be ahead of this backup. Open Consumers to bring them in step.")
