from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from common.commands import PlainCommand
from exports.eholdings.forms import add_contents_arguments
from exports.feeds import saved, streams
from exports.feeds.destinations import forms, outbox
from exports.feeds.destinations.models import Destination
from exports.feeds.forms import ExportChangesForm
from jobs.commands import cleaned
from jobs.models import Schedule
from transfers.servers.commands import add_sign_in_options, describe_server, sign_in_from


class Command(PlainCommand):
    help = "Say where a saved export or a stream delivers its files. What is not given stays as it is."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        where = parser.add_mutually_exclusive_group()
        where.add_argument("--url", help="sftp://, ftps://, ftp://, s3://, or a folder on this server.")
        where.add_argument("--mail", dest="recipients", metavar="ADDRESSES", help="Mail these people a link.")
        where.add_argument("--address", action="store_true", help="Offer them at a secret address, and print it.")
        where.add_argument("--revoke", action="store_true", help="Replace the secret address, or revoke the links.")
        where.add_argument("--remove", action="store_true", help="Leave the files in the Export manager.")
        parser.add_argument("--pattern", help="Such as '{name}_{date}_{number}'.")
        parser.add_argument("--compression", choices=["none", "gzip", "zip"])
        parser.add_argument("--format", help="For a stream that has no saved export yet, as in export_changes.")
        add_contents_arguments(parser)
        add_sign_in_options(parser, "DESTINATION")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["remove"]:
            outbox.remove(outbox.of_saved(saved.named(options["name"])), None)
            self.stdout.write("Removed the destination.")
            return
        given = options | sign_in_from(options, "DESTINATION")
        given["kind"] = Destination.Kind.ADDRESS if options["address"] else None
        given["compression"] = options["compression"] and options["compression"].replace("none", "")
        with transaction.atomic():
            schedule = saved.find(options["name"]) or self._for_stream(options)
            cleaned(form := forms.DestinationForm.with_changes(given, schedule, None))
            destination = forms.revoke(form.save(), None) if options["revoke"] else form.save()
        self.stdout.write(f"“{destination}” goes to: {destination.place}. {schedule.when}.")
        if destination.server:
            describe_server(self, destination.server, options)
        if address := destination.address():
            self.stdout.write(address)

    def _for_stream(self, options: dict[str, Any]) -> Schedule:
        cleaned(form := ExportChangesForm(streams.named(options["name"]), options))
        return form.saved_export(None)
