from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand

from jobs import scheduler


class Command(BaseCommand):
    help = "Start scheduled jobs and purge old files."

    def handle(self, *args: Any, **options: Any) -> None:
        with suppress(KeyboardInterrupt):
            scheduler.run()
