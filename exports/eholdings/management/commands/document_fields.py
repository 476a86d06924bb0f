from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from exports.eholdings.fields_page import fields_page


class Command(BaseCommand):
    help = "For developers: write docs/fields.md of this checkout from the export fields' declarations."

    def handle(self, *args: Any, **options: Any) -> None:
        Path("docs/fields.md").write_text(fields_page())
