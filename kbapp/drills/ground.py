"""The throwaway installation that a drill runs in: its workers, and its database put back between drills."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from django.core.management import CommandError, get_commands, load_command_class
from django.db import Error, connection

from jobs import dispatch
from jobs.commands import JobCommand
from jobs.models import Job, Part
from kbapp import services
from kbapp.services import postgres, system

# Far longer than any drill's job, and than the lease that it may have to wait out.
STUCK_AFTER_SECONDS = 180


class Failure(Exception):
    """The drill found a fault in kbapp."""


class Ground:
    poll_seconds = 0.01

    def __init__(self, log: Path) -> None:
        self.log = log
        self.supervisor: subprocess.Popen[bytes] | None = None
        self.seen: set[psutil.Process] = set()

    def start_workers(self) -> None:
        with self.log.open("ab") as log:
            command = [sys.executable, "-m", "kbapp", "worker", "--with-scheduler"]
            self.supervisor = subprocess.Popen(command, stdout=log, stderr=log)
        self.until(dispatch.live_workers)

    def processes(self) -> list[psutil.Process]:
        """Every live process of the workers, orphans included."""
        if self.supervisor:
            with suppress(psutil.Error):
                root = psutil.Process(self.supervisor.pid)
                self.seen |= {root, *root.children(recursive=True)}
        return [process for process in self.seen if system.is_alive(process)]

    def horses(self) -> list[tuple[psutil.Process, psutil.Process]]:
        """Each process that is doing a job, with the worker that forked it."""
        assert self.supervisor
        with suppress(psutil.Error):
            workers = psutil.Process(self.supervisor.pid).children()
            return [(horse, worker) for worker in workers for horse in worker.children()]
        return []

    def kill_workers(self) -> None:
        system.end(self.processes(), signal.SIGKILL)
        if self.supervisor:
            self.supervisor.wait()
        self.supervisor = None
        self.seen.clear()

    def submit(self, name: str, *arguments: object) -> Job:
        """Start the job of a command, without the waiting that the command would do."""
        command = load_command_class(get_commands()[name], name)
        assert isinstance(command, JobCommand)
        parser = command.create_parser("kbapp", name)
        output = ["--output", "unused"] if command.needs_output else []
        return command.submit(**vars(parser.parse_args([*map(str, arguments), *output])))

    def wait(self, job: Job) -> Job:
        self.until(lambda: not Job.objects.get(pk=job.pk).is_active)
        job.refresh_from_db()
        return job

    def wait_for_start(self, job: Job) -> None:
        self.until(Part.objects.filter(job=job, attempt__gt=0).exists)

    def until(self, condition: Callable[[], Any]) -> None:
        """Meanwhile, restart the database if it goes down, as `serve` would."""
        deadline = time.monotonic() + STUCK_AFTER_SECONDS
        while time.monotonic() < deadline:
            try:
                if condition():
                    return
            except Error:
                connection.close()
                with suppress(CommandError):
                    services.ensure_started()
            time.sleep(self.poll_seconds)
        raise Failure("The job is stuck.")

    def save_database(self) -> None:
        self._copy_database("kbapp", "before")

    def put_database_back(self) -> None:
        self._copy_database("before", "kbapp")
        dispatch.queue(dispatch.SMALL).connection.flushall()

    def _copy_database(self, source: str, target: str) -> None:
        self.kill_workers()
        connection.close()
        with postgres.connect() as server:
            server.execute(f"DROP DATABASE IF EXISTS {target} WITH (FORCE)")
            server.execute(f"CREATE DATABASE {target} TEMPLATE {source}")
            server.execute("CHECKPOINT")  # Without it, crash recovery would reset the new database's sequences.
        self.start_workers()
