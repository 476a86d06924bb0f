from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from common import encodings
from holdings.kbart.forms import DATE_ORDERS, LoadOptionsForm
from jobs import holds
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
        encodings.add_options(parser)
        holds.add_approve_option(parser)

    @transaction.atomic
    def submit(self, **options: Any) -> Job:
        form = LoadOptionsForm(options)
        cleaned(form)
        job = form.start(options["file"], None)
        holds.refuse_to_queue(job)
        return job

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        names, encoding = job.result.get("accented_names"), job.result.get("encoding")
        if names and (job.params["dry_run"] or encoding == "Windows-1252"):
            self.stderr.write(f"Read as {encoding}: {'; '.join(names)}")
        if job.params["dry_run"] and job.result.get("would_wait"):
            self.stderr.write("The load would wait for a decision, since it withdraws so much.")
        if warning := job.result.get("warning"):
            self.stderr.write(warning)
        return super().hand_over(job, folder)
