from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from common.commands import PlainCommand
from exports.feeds.items import Bibs
from exports.oai import feeds
from exports.oai.catching_up import BusyError, catch_up
from exports.oai.forms import ITEMS, named_form
from jobs.commands import cleaned


class Command(PlainCommand):
    help = "Make an OAI-PMH feed, and print its secret address."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--items", choices=list(ITEMS), default=Bibs.name)
        parser.add_argument("--query", help="For bibs or authorities, such as '856$u contains ezproxy'.")
        parser.add_argument("--saved", metavar="NAME", help="A saved search that chooses the records.")
        parser.add_argument("--filter", metavar="QUERY", help="A search, such as 'package=3&type=journal'.")
        parser.add_argument("--profile", metavar="NAME", default="", help="An export profile.")
        parser.add_argument("--proxied", action="store_true", help="Send titles' links through the proxy.")
        parser.add_argument(
            "--set", dest="sets", metavar="NAME", action="append", default=[], help="A saved search to offer as a set."
        )
        parser.add_argument("--no-record-sets", dest="record_sets", action="store_false", help="Offer none as sets.")
        parser.add_argument("--contact", metavar="EMAIL", help="For harvesters to report problems to.")

    def handle(self, *args: Any, **options: Any) -> None:
        form = named_form(options)
        cleaned(form)
        feed = form.save_as(None)
        with suppress(BusyError):  # The scheduler has begun to fill it.
            catch_up(feed.pk)
        self.stdout.write(f"Made the feed “{feed}”. Anyone who has its address can harvest it:")
        self.stdout.write(feeds.address_of(feed) or "")
