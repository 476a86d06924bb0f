from argparse import ArgumentParser
from typing import Any

from catalog.edits.jobs import start_undo
from common.errors import InputError
from imports.jobs import ImportMarc
from imports.record_sets.jobs import WithdrawRecordSet
from jobs.commands import JobCommand
from jobs.models import Job


class Command(JobCommand):
    help = "Undo a MARC import, sparing the records that have changed since. With --output, also write the log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("job", type=int, help="The import's job ID.")
        parser.add_argument("--dry-run", action="store_true", help="Log what would be restored and spared, and why.")
        parser.add_argument(
            "--keep-decisions",
            action="store_true",
            help="Spare the authorities that decisions on headings rest on, and do not take those back.",
        )

    def submit(self, **options: Any) -> Job:
        job = Job.objects.filter(pk=options["job"]).first()
        if job is None:
            raise InputError(f"There is no job {options['job']}.")
        if job.kind not in (ImportMarc.name, WithdrawRecordSet.name):
            raise InputError(f"{job} is not a MARC import.")
        chosen = {name: options[name] for name in ("dry_run", "keep_decisions")}
        return start_undo(job, None, save_downloads=bool(options["output"]), **chosen)
