from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from common.errors import InputError
from holdings.holdingsiq.jobs import SyncHoldings
from holdings.holdingsiq.models import Connection
from jobs import holds
from jobs.commands import JobCommand
from jobs.models import Job


class Command(JobCommand):
    help = "Bring a HoldingsIQ connection's holdings up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME", help="The connection.")
        parser.add_argument("--full", action="store_true", help="Download everything, not only the changes.")
        holds.add_approve_option(parser)

    @transaction.atomic
    def submit(self, **options: Any) -> Job:
        connection = Connection.objects.filter(name__iexact=options["name"].strip()).first()
        if connection is None:
            known = ", ".join(Connection.objects.values_list("name", flat=True)) or "none; see add_connection"
            raise InputError(f"There is no connection named “{options['name']}”. Connections: {known}.")
        job = SyncHoldings.start(connection, None, full=options["full"], approved=options["approve"])
        holds.refuse_to_queue(job)
        return job
