from argparse import ArgumentParser
from typing import Any

from catalog.instances.jobs import start_load
from jobs import uploads
from jobs.commands import JobCommand, existing_file
from jobs.models import Job


class Command(JobCommand):
    help = "Load non-MARC bibs from FOLIO inventory JSON, one to a line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=existing_file)

    def submit(self, **options: Any) -> Job:
        return start_load(uploads.store(options["file"], None), None)
