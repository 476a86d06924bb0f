from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from imports.record_sets.jobs import WithdrawalParams, WithdrawRecordSet, named
from jobs import holds
from jobs.commands import JobCommand
from jobs.models import Job
from jobs.submit import submit


class Command(JobCommand):
    help = "Withdraw a record set's records, but for those that another supplier has too. undo_import brings them back."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--dry-run", action="store_true", help="Log what would happen, and change nothing.")

    @transaction.atomic
    def submit(self, **options: Any) -> Job:
        name, dry_run = named(options["name"]).name, options["dry_run"]
        params = WithdrawalParams(record_set=name, dry_run=dry_run, save_downloads=bool(options["output"]))
        holds.refuse_to_queue(job := submit(WithdrawRecordSet, params, None))
        return job
