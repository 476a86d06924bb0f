from argparse import ArgumentParser
from typing import Any

from catalog.edits.batch.jobs import BatchEdit
from catalog.edits.jobs import start_undo
from common.errors import InputError
from jobs.commands import JobCommand
from jobs.models import Job


class Command(JobCommand):
    help = "Undo a batch edit, sparing the records that have changed since. With --output, also write the log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("job", type=int, help="The edit's job ID.")
        parser.add_argument("--dry-run", action="store_true", help="Log what would be restored and spared, and why.")

    def submit(self, **options: Any) -> Job:
        if not (job := Job.objects.filter(pk=options["job"], kind=BatchEdit.name).first()):
            raise InputError(f"There is no batch edit with the job ID {options['job']}.")
        return start_undo(job, None, dry_run=options["dry_run"], save_downloads=bool(options["output"]))
