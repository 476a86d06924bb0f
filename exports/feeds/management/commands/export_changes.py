from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from changes.kinds import ITEM_KINDS
from common.errors import InputError
from exports.eholdings.forms import add_contents_arguments
from exports.feeds import restores, streams
from exports.feeds.forms import ExportChangesForm
from exports.feeds.writing import formats_for
from jobs.commands import JobCommand, cleaned
from jobs.models import Job


class Command(JobCommand):
    help = "Export what is new, modified or deleted since a stream last took delivery."
    needs_output = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--peek", action="store_true", help="Leave the changes pending.")
        formats = [f"For {items}: {', '.join(formats_for(items))}." for items in ITEM_KINDS]
        parser.add_argument("--format", help=" ".join([*formats, "The first is the default."]))
        add_contents_arguments(parser)

    def submit(self, **options: Any) -> Job:
        form = ExportChangesForm(streams.named(options["name"]), options)
        cleaned(form)
        if restores.is_ahead(form.stream.pk):
            self.stderr.write(f"{restores.AHEAD} {restores.WAY_BACK} reset_stream does either.")
        self.in_words = not options["json"]
        return form.start(None, to_folder=True)

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        """A job consumes its changes even if its command has died, so the next command copies its files."""
        files = []
        uncopied = streams.uncopied(job.params["stream"])
        for earlier in () if job.params["peek"] else uncopied.filter(pk__lt=job.pk):
            if earlier.files_expired_at:
                raise InputError(f"The files of job {earlier.pk} expired before they were copied. Reset the stream.")
            files += super().hand_over(earlier, folder)
            streams.note_copied(uncopied.filter(pk=earlier.pk))
        files += super().hand_over(job, folder)
        streams.note_copied(uncopied.filter(pk=job.pk))
        if self.in_words and job.is_completed and not files:
            self.stdout.write("No changes, so no file was written.")
        return files
