"""The base of every command that runs a job."""

import json
import logging
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.db.models.signals import post_save
from django.forms import BaseForm
from rich.console import Console
from rich.progress import Progress, TextColumn

from common.errors import InputError
from common.forms import named_problems
from jobs import dispatch, kinds, output_folder, processes, scheduler
from jobs.models import Job, Status
from jobs.submit import cancel
from jobs.waiting import wait

EXIT_STATUS: dict[str, int] = {Status.SUCCESSFUL: 0, Status.COMPLETED_WITH_ERRORS: 3}


def existing_file(text: str) -> Path:
    """An argparse type."""
    if not Path(text).is_file():
        raise ArgumentTypeError(f"{text} is not a file")
    return Path(text)


def cleaned(form: BaseForm) -> dict[str, Any]:
    """Validate a command's arguments with the page's own form."""
    if not form.is_valid():
        raise CommandError("\n".join(named_problems(form)), returncode=2)
    return form.cleaned_data


@contextmanager
def _watching() -> Iterator[Callable[[Job], None]]:
    """A function for `wait` that shows a job's progress, and runs workers if there are no others."""
    logging.getLogger("jobs").setLevel(logging.WARNING)
    console = Console(stderr=True)
    columns = [TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]]
    # Refreshed by hand, since a drawing thread could hold the terminal's lock across a fork.
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        disable=not console.is_terminal,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task = bar.add_task("", total=None, visible=False)

    def watch(job: Job) -> None:
        if own.children or not dispatch.live_workers():
            own.keep_running()
        stage, done, total = job.stage or job.get_status_display(), job.progress_done, job.progress_total
        bar.update(task, description=stage, completed=done, total=total, visible=True, refresh=True)

    with processes.Supervisor({**processes.workers(), "scheduler": scheduler.keep_recovering}) as own, bar:
        yield watch


class JobCommand(BaseCommand):
    """Subclasses add their arguments after super().add_arguments(), and implement submit()."""

    requires_system_checks = []
    # So Redis and storage are checked before it starts.
    runs_a_job = True
    # Whether --output is required. Other commands may still be given it, for their reports.
    needs_output = False

    def submit(self, **options: Any) -> Job:
        """Submit the same job as the page does. An InputError becomes a message and exit status 1."""
        raise NotImplementedError

    def hand_over(self, job: Job, folder: Path | None) -> list[str]:
        """Copy the ended job's files into the folder, if one was given, and list them."""
        return [*map(str, output_folder.copy(job, folder))] if folder else [file.name for file in job.downloads]

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="Print the result as one JSON object.")
        parser.add_argument(
            "--output",
            type=Path,
            metavar="DIR",
            required=self.needs_output,
            help="Copy the job's files into this folder.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        folder = options["output"]
        try:
            if folder:
                folder.mkdir(parents=True, exist_ok=True)
            job = self._submit_and_wait(options)
            files = self.hand_over(job, folder)
        except (InputError, OSError) as error:
            raise CommandError(error) from error
        except UnicodeEncodeError as error:
            raise CommandError(f"{error.object!a} is not in UTF-8.", returncode=2) from error
        self._report(job, files, as_json=options["json"])
        if status := EXIT_STATUS.get(job.status, 1):
            sys.exit(status)

    def _submit_and_wait(self, options: dict[str, Any]) -> Job:
        # Ctrl-C may come after the job is saved but before submit() returns. post_save gives the id to cancel.
        ids: list[int] = []
        post_save.connect(note := lambda instance, **_: ids.append(instance.pk), Job)
        with _watching() as watch:
            try:
                job = self.submit(**options)
                post_save.disconnect(note, Job)
                return wait(job, watch)
            except KeyboardInterrupt:
                if not (saved := Job.objects.filter(pk__in=ids).first()):
                    raise
                with suppress(InputError):
                    cancel(saved)
                return wait(saved, watch)

    def _report(self, job: Job, files: list[str], *, as_json: bool) -> None:
        if problem := job.error or job.question:
            self.stderr.write(problem)
        seconds = round(job.seconds or 0, 3)
        numbers = kinds.of(job).summary(job)
        if as_json:
            summary = {"job": job.pk, "status": job.status, "total": job.total, "counts": job.outcomes}
            self.stdout.write(json.dumps({**summary, **numbers, "files": files, "seconds": seconds}))
            return
        counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in job.outcomes.items() if count)
        self.stdout.write(f"{job}: {job.get_status_display().lower()} in {seconds:.1f} s. {counts}".rstrip())
        if numbers:
            self.stdout.write("  " + ", ".join(f"{count:,} {name}" for name, count in numbers.items()))
        for file in files:
            self.stdout.write(f"  {file}")
