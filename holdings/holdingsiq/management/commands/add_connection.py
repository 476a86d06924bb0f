import os
import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError

from holdings.holdingsiq.forms import ConnectionForm
from holdings.holdingsiq.models import Connection
from jobs.commands import cleaned


class Command(BaseCommand):
    help = "Add a HoldingsIQ connection. The API key comes from HOLDINGSIQ_API_KEY, or is asked for."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--url", required=True, help="Such as https://api.ebsco.io.")
        parser.add_argument("--customer", required=True, metavar="ID", help="The library's customer ID.")
        parser.add_argument("--strategy", choices=Connection.Strategy.values, default=Connection.Strategy.AUTOMATIC)

    def handle(self, *args: Any, **options: Any) -> None:
        given = {name: options[name] for name in ("name", "url", "strategy")}
        form = ConnectionForm.with_changes({**given, "customer_id": options["customer"], "api_key": _api_key()})
        cleaned(form)
        self.stdout.write(f"Added the connection {form.save_as(None)}. Load its holdings with sync_holdings.")


def _api_key() -> str:
    if key := os.environ.get("HOLDINGSIQ_API_KEY"):
        return key
    key = getpass("API key: ") if sys.stdin.isatty() else sys.stdin.readline()
    if not key.strip():
        raise CommandError("Give the API key in HOLDINGSIQ_API_KEY, or type it when asked.", returncode=2)
    return key
