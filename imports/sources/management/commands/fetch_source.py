from typing import Any

from imports.sources.commands import SourceJobCommand
from imports.sources.jobs import FetchSource, named
from jobs.models import Job


class Command(SourceJobCommand):
    help = "Fetch a source's new files, and wait for their loads."

    def submit(self, **options: Any) -> Job:
        return FetchSource.start(named(options["name"]), None)
