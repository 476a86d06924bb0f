from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from imports.sources import loads
from imports.sources.commands import SourceJobCommand
from imports.sources.jobs import FetchSource, named
from jobs.models import Job


class Command(SourceJobCommand):
    help = "Answer for the file that a source waits behind, then fetch and load the rest."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("decision", choices=[each.value for each in loads.Decision])

    @transaction.atomic
    def submit(self, **options: Any) -> Job:
        loads.decide(source := named(options["name"]), loads.Decision(options["decision"]), None)
        return FetchSource.start(source, None)
