import json
from argparse import ArgumentParser
from typing import Any

from common.commands import PlainCommand
from imports.sources import overview
from imports.sources.api import SourceOut


class Command(PlainCommand):
    help = "List the sources, and how each stands."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--json", action="store_true", help="Print one JSON object, with items as the API has them."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["json"]:
            items = [SourceOut.from_orm(each).model_dump(mode="json") for each in overview.sources()]
            self.stdout.write(json.dumps({"items": items}))
            return
        for each in overview.sources():
            note = each.reason or overview.last_load_in_words(each)
            self.stdout.write("\t".join([each.name, each.standing, each.shown_url, f"server {each.server_id}", note]))
