"""Measures the real `kbapp serve`, with default settings, from outside."""

import json
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import httpx
import psutil
from django.test import Client

from accounts.models import Token, User
from common import bulk
from jobs.models import Job
from jobs.waiting import wait
from kbapp import home
from kbapp.services import postgres

ROOT = Path(__file__).parent.parent


class Skip(Exception):
    """The benchmark cannot run here, for this reason."""


@dataclass
class Measured:
    seconds: float = 0
    peak_mb: float = 0
    job: Job | None = None


@dataclass
class Result:
    feature: str
    interface: str
    size: int
    measured: Measured
    baseline: float | None
    ratio: str
    target: str
    met: bool | None


@dataclass
class Bench:
    size: int
    folder: Path  # For input files. It lasts for the whole run, as does the database.
    url: str
    server: psutil.Process
    results: list[Result] = field(default_factory=list)

    @property
    def shared_data(self) -> Path:
        folder = ROOT.parent / "shared" / "data"
        if not folder.is_dir():
            raise Skip("the public sample files are not in ../shared/data")
        return folder

    @property
    def admin(self) -> User:
        return User.objects.get(username="admin")

    def api(self) -> httpx.Client:
        token = Token.issue(self.admin, "Benchmarks")
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=None, trust_env=False)

    def pages(self) -> httpx.Client:
        """A signed-in browser's requests. It does not follow redirects."""
        client = Client()
        client.force_login(self.admin, "django.contrib.auth.backends.ModelBackend")
        cookies = {"sessionid": client.cookies["sessionid"].value, "csrftoken": "b" * 32}
        headers = {"X-CSRFToken": cookies["csrftoken"]}
        return httpx.Client(base_url=self.url, cookies=cookies, headers=headers, timeout=None, trust_env=False)

    @contextmanager
    def measure(self) -> Iterator[Measured]:
        """Times the block and samples the largest of the server's processes, PostgreSQL aside."""
        bulk.execute("CHECKPOINT")  # So that nothing pays for what came before it.
        measured, finished = Measured(), threading.Event()

        def sample() -> None:
            while True:
                for process in self.server.children(recursive=True):
                    with suppress(psutil.Error):
                        if process.name() != "postgres":
                            measured.peak_mb = max(measured.peak_mb, process.memory_info().rss / 1024**2)
                if finished.wait(1):
                    return

        sampler = threading.Thread(target=sample)
        sampler.start()
        start = time.perf_counter()
        try:
            yield measured
        finally:
            measured.seconds = time.perf_counter() - start
            finished.set()
            sampler.join()

    def command(self, *arguments: object) -> Measured:
        """Run a job command. Its time is the one that it prints: from submission to the end."""
        with self.measure() as measured:
            command = [sys.executable, "-m", "kbapp", *map(str, arguments), "--json"]
            output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False).stdout
        printed = json.loads(output)
        measured.job, measured.seconds = _completed(Job.objects.get(pk=printed["job"])), printed["seconds"]
        return measured

    def job(self, request: Callable[[], httpx.Response]) -> Measured:
        """From the start of a request to a page or the API, to the end of the job that it submits."""
        with self.measure() as measured:
            response = request()
            if response.is_error:
                raise RuntimeError(f"{response.url}: {response.status_code} {response.text[:500]}")
            named = re.search(r'/jobs/(\d+)/|^\{"id": (\d+)', response.headers.get("Location", "") or response.text)
            if not named:
                raise RuntimeError(f"{response.url} submitted no job: {response.text[:500]}")
            measured.job = _completed(wait(Job.objects.get(pk=named[1] or named[2])))
        return measured

    def psql(self, sql: str) -> float:
        """The seconds that psql takes to run `sql` with its output going to a file, for baselines."""
        output = self.folder / "psql.out"
        command = [postgres.programs() / "psql", "-h", home.SOCKETS, "-U", "kbapp", "-Xq", "-o", output, "-c", sql]
        with self.measure() as measured:
            subprocess.run([*map(str, command)], check=True, env={"PATH": os.defpath})
        output.unlink()
        return measured.seconds

    def report(
        self,
        feature: str,
        interface: str,
        size: int,
        measured: Measured | float,
        *,
        baseline: float | None = None,
        time_at_most: float | None = None,
        rate_at_least: float | None = None,
        seconds_at_most: float | None = None,
    ) -> None:
        """Add a row. `baseline` is its seconds for the same size; the first two targets are multiples of it."""
        measured = measured if isinstance(measured, Measured) else Measured(measured)
        ratio, target, met = "", "", None
        if baseline and rate_at_least:
            rate = baseline / measured.seconds
            ratio, target, met = f"{rate:.2f}× rate", f"≥ {rate_at_least}×", rate >= rate_at_least
        elif baseline:
            ratio = f"{measured.seconds / baseline:.2f}× time"
            if time_at_most:
                target, met = f"≤ {time_at_most}×", measured.seconds <= time_at_most * baseline
        if seconds_at_most:
            target, met = f"≤ {seconds_at_most} s", measured.seconds <= seconds_at_most
        self.results.append(Result(feature, interface, size, measured, baseline, ratio, target, met))
        print(f"{feature} ({interface}, {size:,}): {measured.seconds:.2f} s {ratio}", file=sys.stderr, flush=True)


def _completed(job: Job) -> Job:
    if not job.is_completed:
        raise RuntimeError(f"{job} ended as {job.status}: {job.error or job.question}")
    return job


Function = TypeVar("Function", bound=Callable[[Bench], Any])

registry: dict[str, Callable[[Bench], Any]] = {}
only_by_name: set[str] = set()


def benchmark(function: Function) -> Function:
    registry[function.__name__] = function
    return function


def on_request(function: Function) -> Function:
    """A benchmark too large to run unless it is named."""
    only_by_name.add(function.__name__)
    return benchmark(function)
