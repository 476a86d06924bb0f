from argparse import ArgumentParser
from typing import Any

from common.errors import InputError
from jobs import holds
from jobs.commands import JobCommand
from jobs.models import Job


class Command(JobCommand):
    help = "Approve or discard a job that is waiting for a decision, and wait for it to end."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("job", type=int, metavar="JOB", help="The job's number.")
        parser.add_argument("decision", choices=[decision.value for decision in holds.Decision])

    def submit(self, **options: Any) -> Job:
        if not (job := Job.objects.filter(pk=options["job"]).first()):
            raise InputError(f"There is no job {options['job']}.")
        holds.decide(job, holds.Decision(options["decision"]), None)
        return job
