from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from catalog.marc.reading import ENCODINGS
from imports.forms import OptionsForm
from imports.profiles.stock import DEFAULT, STOCK
from jobs import holds
from jobs.commands import JobCommand, cleaned, existing_file
from jobs.models import Job


class Command(JobCommand):
    help = "Import MARC bibs and authorities. With --output, also write the log and the records to correct."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=existing_file, help="ISO 2709, MARCXML, JSON or .mrk; plain, .gz or .zip.")
        parser.add_argument("--profile", default=DEFAULT, help=f"{', '.join(STOCK)}, or a saved job profile's name.")
        parser.add_argument("--dry-run", action="store_true", help="Log what would happen, and change nothing.")
        parser.add_argument(
            "--encoding", choices=[*filter(None, ENCODINGS)], help="Default: detect it for each record."
        )
        parser.add_argument("--repair-double-encoding", action="store_true", help="Mend text that was encoded twice.")
        parser.add_argument("--record-set", metavar="NAME", help="The set that supplies these records.")
        parser.add_argument("--complete", action="store_true", help="Withdraw the set's records that the file lacks.")
        parser.add_argument("--partial", action="store_true", help="Do not, though the profile's files are complete.")
        holds.add_approve_option(parser)

    @transaction.atomic
    def submit(self, **options: Any) -> Job:
        form = OptionsForm(options)
        cleaned(form)
        job = form.submit_file(options["file"], None, save_downloads=bool(options["output"]))
        holds.refuse_to_queue(job)
        return job
