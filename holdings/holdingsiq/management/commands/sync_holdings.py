from argparse import ArgumentParser
from typing import Any

from common.errors import InputError
from holdings.holdingsiq.jobs import SyncHoldings
from holdings.holdingsiq.models import Connection
from jobs.commands import JobCommand
from jobs.models import Job, Status


class Command(JobCommand):
    help = "Bring a HoldingsIQ connection's holdings up to date."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME", help="The connection.")
        parser.add_argument("--full", action="store_true", help="Download everything, not only the changes.")

    def submit(self, **options: Any) -> Job:
        connection = Connection.objects.filter(name__iexact=options["name"].strip()).first()
        if connection is None:
            known = ", ".join(Connection.objects.values_list("name", flat=True)) or "none; see add_connection"
            raise InputError(f"There is no connection named “{options['name']}”. Connections: {known}.")
        # A new sync would queue behind it, and the command would wait until somebody happened to look.
        if waiting := connection.syncs.filter(status=Status.WAITING).first():
            raise InputError(f"{waiting} is waiting for an admin's review. Approve or discard it on its page first.")
        return SyncHoldings.start(connection, None, full=options["full"])
