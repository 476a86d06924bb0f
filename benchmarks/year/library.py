"""The installation that the year runs in, and its API as a librarian's script would use it."""

import shutil
import signal
import socket
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
import psutil
from django.db import connection

from accounts.models import Role, Token, User
from common.env import HOME
from jobs.models import ACTIVE, Job, Status
from jobs.runner import CRASHED
from kbapp import backup, home, schema, services, web
from kbapp.drills.ground import Failure, Ground
from kbapp.services import system

# A job that fails this often is not the victim of a passing fault.
MOST_TRIES = 6


class Library(Ground):
    poll_seconds = 0.06

    def __init__(self, log: Path) -> None:
        super().__init__(log)
        with socket.create_server((web.LOOPBACK, 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://{web.LOOPBACK}:{self.port}"
        self.api = httpx.Client(base_url=f"{self.url}/api", timeout=120, trust_env=False)
        self.running = ExitStack()
        # The errors of the jobs that someone had to run again.
        self.retried = Counter[str]()

    @contextmanager
    def opened(self) -> Iterator[None]:
        with self.running, self.api:
            self.running.enter_context(services.running())
            schema.migrate()
            admin = User.objects.create(username="admin", role=Role.ADMIN)
            self.api.headers.update({"Authorization": f"Bearer {Token.issue(admin, 'Year')}", "Connection": "close"})
            self._start()
            yield

    def _start(self) -> None:
        with self.log.open("ab") as log:
            self.web = subprocess.Popen(self._command("web", "--port", self.port), stdout=log, stderr=log)
        self.running.enter_context(self.web)
        self.running.callback(self.web.terminate)
        self.running.callback(self.kill_workers)
        self.start_workers()
        self.until(lambda: web.is_listening(self.port))

    def _command(self, *arguments: object) -> list[str]:
        return [sys.executable, "-m", "kbapp", *map(str, arguments)]

    def note(self, text: str) -> None:
        """In kbapp's log, to show what led to each of its lines."""
        with self.log.open("a") as log:
            print(f"--- {text}", file=log)

    def kill_web(self) -> None:
        """The processes that answer requests. Their parent starts others."""
        servers = psutil.Process(self.web.pid).children()
        system.end([each for server in servers for each in server.children()], signal.SIGKILL)

    def back_up(self, file: Path) -> None:
        _, lost = backup.write(file)
        if lost:
            raise Failure(f"The backup lacks {lost}.")

    def lose_and_restore(self, file: Path) -> None:
        self.running.close()
        shutil.rmtree(HOME)
        home.create()
        self.running.enter_context(services.running())
        subprocess.run(self._command("restore", file), check=True, stdout=subprocess.DEVNULL)
        connection.close()
        self._start()

    def call(self, method: str, path: str, **options: Any) -> Any:
        response = self.api.request(method, path, **options)
        if response.is_error:
            raise Failure(f"{method} {path} answered {response.status_code}: {response.text[:500]}")
        return response.json() if response.content else None

    def get(self, path: str, **params: Any) -> Any:
        return self.call("GET", path, params=params)

    def post(self, path: str, **fields: Any) -> Any:
        return self.call("POST", path, json=fields)

    def is_idle(self) -> bool:
        return not Job.objects.filter(status__in=ACTIVE).exists()

    def completed(self, job: dict[str, Any]) -> dict[str, Any]:
        """Wait for the job, and run it again if it fails. Returns the one that completed."""
        for _ in range(MOST_TRIES):
            ended = self.wait(Job(pk=job["id"]))
            if ended.is_completed:
                return self.get(f"/jobs/{ended.pk}")
            if ended.status != Status.FAILED:
                break
            self.retried[ended.error] += 1
            job = self.post(f"/jobs/{ended.pk}/run-again")
        raise Failure(f"{ended}, {ended.description}, is {ended.status}: {ended.error or ended.question}")

    def crashes(self) -> list[str]:
        unclear = Job.objects.filter(status=Status.FAILED, error__startswith=CRASHED)
        return [f"{job}, {job.description}, failed without a clear reason." for job in unclear]

    def exported(self, path: str, **fields: Any) -> dict[str, bytes]:
        files = self.completed(self.post(path, **fields))["files"]
        return {file["name"]: self.api.get(self.url + file["url"]).raise_for_status().content for file in files}
