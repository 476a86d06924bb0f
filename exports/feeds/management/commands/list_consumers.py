import json
from argparse import ArgumentParser
from typing import Any

from django.utils import timezone

from common.commands import PlainCommand
from exports.feeds import consumers
from exports.feeds.api import ConsumerOut


class Command(PlainCommand):
    help = "List who gets files or changes: what, where, and how each stands."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print them as /api/consumers gives them.")

    def handle(self, *args: Any, **options: Any) -> None:
        found = consumers.everyone()
        if options["json"]:
            self.stdout.write(json.dumps([ConsumerOut.from_orm(each).model_dump(mode="json") for each in found]))
            return
        for each in found:
            where = f"{each.where} (server {each.server})" if each.server else each.where
            arrived = f"{timezone.localtime(each.arrived_at):%Y-%m-%d %H:%M}" if each.arrived_at else "never"
            self.stdout.write(f"{each.name}: {each.contents}. {where}. Arrived: {arrived}. Waiting: {each.waiting}.")
            if each.problem:
                self.stdout.write(f"  {each.problem}")
