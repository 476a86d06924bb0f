from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand, CommandError

from common.errors import InputError
from jobs.commands import cleaned
from kbapp.mail import SendTestMailForm


class Command(BaseCommand):
    help = "Send a test mail through the mail server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("address")

    def handle(self, *args: Any, **options: Any) -> None:
        cleaned(form := SendTestMailForm(options))
        try:
            self.stdout.write(form.send(None))
        except InputError as error:
            raise CommandError(error) from error
