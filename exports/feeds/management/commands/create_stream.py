from argparse import ArgumentParser
from typing import Any

from changes.kinds import ITEM_KINDS
from common.commands import PlainCommand
from exports.feeds.forms import StreamForm
from jobs.commands import cleaned


class Command(PlainCommand):
    help = "Create a change stream. Its first export sends every item as new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--items", required=True, choices=list(ITEM_KINDS))
        parser.add_argument("--filter", metavar="QUERY", help="A search, such as 'package=3&type=journal'.")
        parser.add_argument("--query", help="For bibs or authorities, such as '856$u contains ezproxy'.")
        parser.add_argument("--saved", metavar="NAME", help="A saved search.")

    def handle(self, *args: Any, **options: Any) -> None:
        form = StreamForm(options)
        cleaned(form)
        self.stdout.write(f"Created the stream “{form.save(None)}”.")
