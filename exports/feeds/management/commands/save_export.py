from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from common.commands import PlainCommand
from common.errors import InputError
from exports.feeds import saved
from exports.feeds.forms import SavedExportForm
from jobs.commands import cleaned
from jobs.models import Job, Schedule


class Command(PlainCommand):
    help = "Save an export job under a name, or change a saved export. What is not given stays as it is."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--job", type=int, metavar="ID", help="The export to save.")
        action.add_argument("--delete", action="store_true")
        parser.add_argument("--cron", metavar="EXPR", help="When it runs. Only on request if empty.")
        parser.add_argument("--only-changes", action=BooleanOptionalAction)
        parser.add_argument("--paused", action=BooleanOptionalAction)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["delete"]:
            saved.delete(saved.named(options["name"]), None)
            self.stdout.write("Deleted it.")
            return
        source: Job | Schedule | None = (
            saved.named(options["name"]) if options["job"] is None else Job.objects.filter(pk=options["job"]).first()
        )
        if not source or (isinstance(source, Job) and not source.type.is_export):
            raise InputError(f"Job {options['job']} is not an export.")
        data = {"name": options["name"], "cron": ""}
        if isinstance(source, Schedule):
            data = {**SavedExportForm(source).initial, "cron": source.cron}
        data |= {name: options[name] for name in ("cron", "only_changes", "paused") if options[name] is not None}
        cleaned(form := SavedExportForm(source, data | {"repeat": "cron" if data["cron"] else ""}))
        schedule = form.save(None)
        self.stdout.write(f"Saved “{schedule}”. {schedule.when}.")
