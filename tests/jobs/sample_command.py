"""A command that runs a sample job, which stops at the gate that is given."""

import sys

import django
from django.core import management

from kbapp.cli import main

django.setup()

from jobs.commands import JobCommand  # noqa: E402
from jobs.submit import submit  # noqa: E402
from tests.jobs.sample import Sample  # noqa: E402


class Command(JobCommand):
    def submit(self, **options):
        return submit(Sample, {"gate": gate}, None)


gate, sys.argv[1] = sys.argv[1], "sample"
management.get_commands()["sample"] = Command()
main()
