from typing import Any

from imports.sources.commands import SourceJobCommand
from imports.sources.jobs import SourceParams, TrySource, named
from jobs.models import Job
from jobs.submit import submit


class Command(SourceJobCommand):
    help = "List what a source would fetch, and make a dry run of the first file."

    def submit(self, **options: Any) -> Job:
        return submit(TrySource, SourceParams(source=named(options["name"]).pk), None)
