from argparse import ArgumentParser
from typing import Any

from common.errors import InputError
from imports.jobs import start_undo
from jobs.commands import JobCommand
from jobs.models import Job


class Command(JobCommand):
    help = "Undo a MARC import, sparing the records that have changed since. With --output, also write the log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("job", type=int, help="The import's job ID.")

    def submit(self, **options: Any) -> Job:
        job = Job.objects.filter(pk=options["job"]).first()
        if job is None:
            raise InputError(f"There is no job {options['job']}.")
        return start_undo(job, None, save_downloads=bool(options["output"]))
