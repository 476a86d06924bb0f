from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from catalog.keys import BIB, RECORD_TYPES
from catalog.marc.formats import MARC
from catalog.search.lists.resolving import ID_KINDS
from exports.marc.forms import FORMAT_LABELS, ExportForm
from exports.marc.jobs import ExportMarc
from jobs.commands import JobCommand, cleaned, existing_file
from jobs.models import Job
from jobs.submit import submit


class Command(JobCommand):
    help = "Export MARC records: those in a list of IDs, those that a query finds, or all of them."
    needs_output = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--ids", type=existing_file, metavar="FILE", help="UUIDs or numbers, such as ISBNs.")
        source.add_argument("--all", action="store_true", help="Every record of one type.")
        source.add_argument("--query", help="Such as '856$u contains ezproxy'.")
        source.add_argument("--saved", metavar="NAME", help="A saved search.")
        parser.add_argument(
            "--type", choices=RECORD_TYPES, help="By default, bib with --all and --query, and either with --ids."
        )
        parser.add_argument("--format", choices=FORMAT_LABELS, default=MARC.name)
        parser.add_argument("--columns", metavar="FIELDS", help="For csv and xlsx, such as 'title,isbn,856$u'.")
        parser.add_argument("--profile", metavar="NAME", help="An export profile, to leave out fields.")
        parser.add_argument("--include-deleted", action="store_true", help="Export deleted records too.")
        parser.add_argument("--include-suppressed", action="store_true", help="Export suppressed records too.")
        parser.add_argument("--id-kind", choices=list(filter(None, ID_KINDS)), help="Look for this kind of ID only.")

    def submit(self, **options: Any) -> Job:
        data = {name: options.get(name) for name in ExportForm.base_fields if name != "ids"}
        data["source"] = "all" if options["all"] else "ids" if options["ids"] else "search"
        data["record_type"] = options["type"] or (BIB if options["all"] else "")
        form = ExportForm(data, id_path=options["ids"])
        cleaned(form)
        return submit(ExportMarc, form.params(None), None)

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        if ignored := job.result.get("ignored"):
            self.stderr.write(ignored)
        return super().hand_over(job, folder)
