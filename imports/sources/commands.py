"""What the commands for sources share."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from common.commands import PlainCommand
from imports.sources.forms import SourceForm
from imports.sources.models import IDS_TO_DELETE, Source
from jobs.commands import JobCommand, cleaned
from jobs.models import Job
from transfers.servers.commands import add_header_option, add_sign_in_options, describe_server, header_in, sign_in_from

_TEXTS = {
    "provider": ("NAME", None),
    "package": ("NAME", None),
    "profile": ("NAME", "The job profile for MARC files."),
    "record-set": ("NAME", None),
    "pattern": ("GLOB", "Which of a folder's files to take."),
    "cron": ("EXPR", "When to look. Daily at 06:00 unless given, and only on request if empty."),
    "oai-set": ("SET", None),
    "oai-prefix": ("PREFIX", None),
    "date-order": ("ORDER", "day-first or month-first."),
    "encoding": ("NAME", "Of a title list."),
    "owner": ("USERNAME", "Who gets mail about it. At first, the first admin."),
}
_SWITCHES = {
    "complete": "Each file has the whole record set.",
    "approve-each": "Make a dry run of every file, and wait for approval.",
    "remove-loaded": "Remove each file from the server once it is loaded.",
    "paused": "Pause the schedule.",
}


class SavingCommand(PlainCommand):
    def add_source_options(self, parser: ArgumentParser, *, is_new: bool) -> None:
        parser.add_argument(
            "--url", required=is_new, help="An address or folder. With -, SOURCE_URL or a prompt gives it."
        )
        for name, (metavar, text) in _TEXTS.items():
            parser.add_argument(f"--{name}", metavar=metavar, help=text)
        for name, text in _SWITCHES.items():
            parser.add_argument(f"--{name}", action=BooleanOptionalAction, help=text)
        parser.add_argument("--oai", action="store_true", help="The address is an OAI-PMH repository.")
        parser.add_argument(
            "--rule",
            nargs=2,
            action="append",
            metavar=("GLOB", "PROFILE"),
            help=f"Repeat it, in the order of loading. PROFILE may be {IDS_TO_DELETE}.",
        )
        add_sign_in_options(parser, "SOURCE")
        add_header_option(parser)

    def save(self, options: dict[str, Any], source: Source | None) -> None:
        if options["package"] and (options["profile"] or options["rule"] or options["record_set"] or options["oai"]):
            raise CommandError("Give either --provider and --package, or --profile.", returncode=2)
        given = options | {"kind": Source.Kind.OAI if options["oai"] else None, "header": header_in(options)}
        given |= sign_in_from(options, "SOURCE")
        given["rules"] = options["rule"] and [{"pattern": each[0], "profile": each[1]} for each in options["rule"]]
        cleaned(form := SourceForm.with_changes(given, source, None))
        saved = form.save()
        self.stdout.write(f"Saved “{saved}”: {saved.shown_url}, on server {saved.server_id}. {saved.schedule.when}.")
        describe_server(self, saved.server, options)


class SourceJobCommand(JobCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME")

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        notes = {
            "new_host_key": "The server's host key is {}. Compare it with the vendor's.",
            "still_written": "{} is still being written, and waits for the next fetch.",
            "blocked": "{}",
            "blocked_job": "See job {}.",
            "would": "The dry run of the first file gave: {}.",
        }
        for file in job.result.get("listed", ()):
            self.stderr.write(f"Would fetch {file['name']!r}")
        for key, note in notes.items():
            if job.result.get(key):
                self.stderr.write(note.format(job.result[key]))
        return super().hand_over(job, folder)
