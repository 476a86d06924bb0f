from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from common import encodings
from holdings.localdata.forms import LocalDataOptionsForm
from jobs.commands import JobCommand, cleaned, existing_file
from jobs.models import Job


class Command(JobCommand):
    help = "Take tags, notes, custom coverage and the like back from a CSV or Excel export, or from FOLIO's."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=existing_file, metavar="FILE", help="CSV, .xlsx or a .zip of CSV files.")
        parser.add_argument("--package", metavar="NAME_OR_ID", help="For a file that does not name its package.")
        parser.add_argument("--clear-empty", action="store_true", help="Let an empty cell clear the value.")
        encodings.add_options(parser)

    def submit(self, **options: Any) -> Job:
        form = LocalDataOptionsForm(options)
        cleaned(form)
        return form.start(options["file"], None)

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        if spared := job.result.get("spared"):
            self.stderr.write(f"Values left as they are, though their cells are empty: {spared:,}. See --clear-empty.")
        for line, outcome, subject, reason in job.result.get("first_problems", [])[:3]:
            self.stderr.write(f"Line {line}, {subject}: {outcome.lower()}. {reason}")
        return super().hand_over(job, folder)
