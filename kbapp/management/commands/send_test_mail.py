from argparse import ArgumentParser
from typing import Any

from common.commands import PlainCommand
from jobs.commands import cleaned
from kbapp.mail import SendTestMailForm


class Command(PlainCommand):
    help = "Send a test mail through the mail server."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("address")

    def handle(self, *args: Any, **options: Any) -> None:
        cleaned(form := SendTestMailForm(options))
        self.stdout.write(form.send(None))
