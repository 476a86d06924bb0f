from argparse import ArgumentParser
from typing import Any

from exports.eholdings.fields import GROUPS
from exports.eholdings.formats import DEFAULT_FORMAT, FORMATS
from exports.eholdings.forms import Choice, add_contents_arguments, scripted_form
from exports.eholdings.jobs import ExportHoldings
from jobs.commands import JobCommand, cleaned
from jobs.models import Job
from jobs.submit import submit


def _choice(text: str) -> Choice:
    return "all" if text == "all" else text.replace(",", " ").split()


class Command(JobCommand):
    help = "Export packages and their titles. With no choice of fields, all but the KBART columns go out."
    needs_output = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("packages", nargs="*", metavar="NAME_OR_ID")
        parser.add_argument("--all-packages", action="store_true", help="In place of their names.")
        parser.add_argument("--format", choices=list(FORMATS), default=DEFAULT_FORMAT)
        parser.add_argument("--search", default="", help="A title search, as in the address of a package's page.")
        parser.add_argument("--field-set", metavar="NAME", help="A saved field set.")
        parser.add_argument("--one-file", action="store_true", help="For KBART and MARC: the packages in one file.")
        add_contents_arguments(parser)
        for group in GROUPS:
            flag = "--" + group.name.replace("_", "-")
            parser.add_argument(flag, type=_choice, metavar="KEYS", help="`all`, or keys separated by commas.")

    def submit(self, **options: Any) -> Job:
        form = scripted_form(options["packages"], options)
        cleaned(form)
        return submit(ExportHoldings, form.selection().params(), None)
