from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from holdings.kbart.forms import DATE_ORDERS, LoadOptionsForm
from jobs.commands import JobCommand, cleaned, existing_file
from jobs.models import Job


class Command(JobCommand):
    help = "Load a KBART title list as a new package, or update the package of that name."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=existing_file, metavar="FILE", help="Text, .gz, .zip or .xlsx.")
        parser.add_argument("--provider", required=True, metavar="NAME")
        parser.add_argument("--package", required=True, metavar="NAME")
        parser.add_argument(
            "--date-order",
            choices=[order for order in DATE_ORDERS if order],
            help="How to read a date such as 03/04/2001, where the file does not show it.",
        )

    def submit(self, **options: Any) -> Job:
        form = LoadOptionsForm(options)
        cleaned(form)
        return form.start(options["file"], None)

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        if warning := job.result.get("warning"):
            self.stderr.write(warning)
        return super().hand_over(job, folder)
