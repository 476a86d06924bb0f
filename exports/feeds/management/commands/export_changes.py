from argparse import ArgumentParser
from typing import Any

from exports.feeds import streams
from exports.feeds.forms import ExportChangesForm
from jobs.commands import JobCommand, cleaned
from jobs.models import Job


class Command(JobCommand):
    help = "Export what is new, modified or deleted since a stream last took delivery."
    needs_output = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--peek", action="store_true", help="Leave the changes pending.")
        parser.add_argument(
            "--format", help="csv (default), kbart or xlsx; for records, marc (default), marcxml, json or mrk."
        )

    def submit(self, **options: Any) -> Job:
        form = ExportChangesForm(streams.named(options["name"]), options)
        cleaned(form)
        self.job = form.start(None)
        return self.job

    def handle(self, *args: Any, **options: Any) -> None:
        super().handle(*args, **options)
        self.job.refresh_from_db()
        if not (self.job.total or options["json"]):
            self.stdout.write("No changes, so no file was written.")
