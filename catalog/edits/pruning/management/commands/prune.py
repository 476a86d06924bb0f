from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from catalog.edits.pruning import jobs
from catalog.edits.pruning.forms import PruneForm
from common.errors import InputError
from jobs.commands import JobCommand, cleaned
from jobs.models import Job


class Command(JobCommand):
    help = "Erase old versions of records and old logs. Without --yes, only list what could then no longer be undone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--before", required=True, metavar="DAY", help="As in 2026-01-31.")
        parser.add_argument("--yes", action="store_true", help="Go ahead. Only a backup can bring them back.")

    def submit(self, **options: Any) -> Job:
        day = cleaned(PruneForm(options))["before"]
        if options["yes"]:
            return jobs.Prune.start(day, None)
        losing = jobs.losing_undo(day).order_by("pk")
        listed = (f"  {job}, {timezone.localdate(job.ended_at)}: {job.description}" for job in losing)
        first, *others = jobs.consequences(day)
        raise InputError("\n".join(["Nothing has been pruned. Add --yes to accept this:", first, *listed, *others]))
