from argparse import ArgumentParser
from typing import Any

from catalog.edits.batch.forms import BatchForm
from catalog.edits.batch.jobs import RULES
from catalog.edits.local import OPERATIONS
from catalog.edits.rules import shorthand
from catalog.keys import RECORD_TYPES
from catalog.search.lists.resolving import ID_KINDS
from jobs.commands import JobCommand, cleaned, existing_file
from jobs.models import Job


class Command(JobCommand):
    help = "Change the records of a query or a list of IDs. With --output, also write the log."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        which = parser.add_mutually_exclusive_group(required=True)
        which.add_argument("--query", help="Such as '856$u contains \"ezproxy\"'.")
        which.add_argument("--saved", metavar="NAME", help="A saved search.")
        which.add_argument("--ids", type=existing_file, metavar="FILE", help="As an export takes them.")
        parser.add_argument("--type", choices=RECORD_TYPES, help="By default, bib with --query and either with --ids.")
        parser.add_argument("--id-kind", choices=[*filter(None, ID_KINDS)], help="Look for this kind of ID only.")
        what = parser.add_mutually_exclusive_group(required=True)
        what.add_argument("--rules", metavar="NAME", help="Saved rules.")
        what.add_argument(
            "--replace", nargs=3, action="append", metavar=("FIELD", "OLD", "NEW"), help="Plain text, as in '856$u'."
        )
        what.add_argument("--remove", action="append", metavar="FIELD", help="A field, or a subfield as in '856$z'.")
        what.add_argument("--add", action="append", metavar="MRK_LINE", help=r"Such as '=590  \\$aGift'.")
        for name, operation in OPERATIONS.items():
            what.add_argument(f"--{name}", dest="operation", action="store_const", const=name, help=operation.label)
        parser.add_argument("--dry-run", action="store_true", help="Log what would happen, and change nothing.")

    def submit(self, **options: Any) -> Job:
        data = {
            "source": "ids" if options["ids"] else "search",
            "query": options["query"],
            "saved": options["saved"],
            "id_kind": options["id_kind"],
            "record_type": options["type"],
            "operation": options["operation"] or RULES,
            "rules_name": options["rules"],
            "rules": [
                *(shorthand.replacing(*each) for each in options["replace"] or ()),
                *map(shorthand.removing, options["remove"] or ()),
                *map(shorthand.adding, options["add"] or ()),
            ],
            "dry_run": options["dry_run"],
        }
        cleaned(form := BatchForm(data, id_path=options["ids"]))
        return form.start(None, save_downloads=bool(options["output"]))
