from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.db import transaction

from exports.feeds import saved
from exports.feeds.destinations import outbox
from jobs.commands import JobCommand
from jobs.models import Job


class Command(JobCommand):
    help = "Run a saved export, and send its files and any that wait to its destination."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--retry", action="store_true", help="Only send what waits.")
        instead.add_argument("--again", type=int, metavar="NUMBER", help="Send this delivery again.")

    @transaction.atomic
    def submit(self, **options: Any) -> Job:
        destination = outbox.of_saved(saved.named(options["name"]))
        if options["again"] is not None:
            outbox.send_again(destination, options["again"], None)
        runs = not options["retry"] and options["again"] is None
        return outbox.send_now(destination, None, after=saved.run_now(destination.schedule, None) if runs else None)

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        if fingerprint := job.result.get("new_host_key"):
            self.stderr.write(f"The server's host key is {fingerprint}. Compare it with its operator's.")
        return list(job.result.get("names", ()))
