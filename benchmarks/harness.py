"""Measures the real `kbapp serve`, with default settings, from outside."""

import json
import os
import pkgutil
import shutil
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil
from django.db.models import Max
from django.test import Client

from accounts.models import Token, User
from benchmarks.table import Row
from common import bulk
from jobs import storage
from jobs.models import Job
from jobs.waiting import wait
from kbapp import home
from kbapp.services import postgres

ROOT = Path(__file__).parent.parent
PAGE, COMMAND, API = "page", "command", "API"
SMALL = 100


class Skip(Exception):
    """The benchmark cannot run here, for this reason."""


class Post:
    """A request that submits a job. A field that is a `Path` is uploaded."""

    def __init__(self, url: str, **fields: Any) -> None:
        self.url = url
        self.files = {name: value for name, value in fields.items() if isinstance(value, Path)}
        self.fields = {name: value for name, value in fields.items() if name not in self.files}


class Ways(NamedTuple):
    """How each interface submits the same job."""

    page: Post
    api: Post
    command: tuple[object, ...] = ()


@dataclass
class Measured:
    seconds: float = 0
    peak_mb: float = 0


@dataclass(kw_only=True)
class MeasuredJob(Measured):
    job: Job


def each_interface(large: int, interfaces: tuple[str, ...] = (PAGE, COMMAND, API)) -> Iterator[tuple[int, str]]:
    """Each interface at a small size, and then each at this one."""
    return product((SMALL, large), interfaces)


def checked(job: Job, **expected: object) -> Job:
    """Wait for the job to complete with these outcomes, values in its result, or `total`."""
    if not wait(job).is_completed:
        raise RuntimeError(f"{job} ended as {job.status}: {job.error or job.question}")
    found = job.result | job.outcomes | {"total": job.total}
    if found != found | expected:
        raise RuntimeError(f"{job} gave {found}, not {expected}.")
    return job


def discard_files(job: Job) -> None:
    job.files.all().delete()
    storage.remove_folder(storage.folder_of(job.pk))


@dataclass(eq=False)
class Bench:
    size: int
    folder: Path  # For input files. It lasts for the whole run, as does the database.
    url: str
    server: psutil.Process
    rows: list[Row] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def part(self, divisor: int) -> int:
        """A fraction of the size, for work that does not need all of it."""
        return max(self.size // divisor, 2 * SMALL)

    @property
    def output(self) -> Path:
        """For a command's `--output`. It is emptied when the command ends."""
        return self.folder / "output"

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

    def settle(self) -> None:
        """Do what autovacuum has yet to do for earlier benchmarks, or it would take a core from the next one."""
        bulk.execute("VACUUM (ANALYZE)")

    @contextmanager
    def measure(self) -> Iterator[Measured]:
        """Times the block and samples the largest of the server's processes, PostgreSQL aside."""
        bulk.execute("CHECKPOINT")  # So that nothing pays for what came before it.
        measured, finished = Measured(), threading.Event()

        def sample() -> None:
            # Often enough to see a short job, and then seldom enough to cost a long one nothing.
            pause = 0.05
            while True:
                for process in self.server.children(recursive=True):
                    with suppress(psutil.Error):
                        if process.name() != "postgres":
                            measured.peak_mb = max(measured.peak_mb, process.memory_info().rss / 1024**2)
                if finished.wait(pause):
                    return
                pause = min(2 * pause, 1)

        sampler = threading.Thread(target=sample)
        sampler.start()
        start = time.perf_counter()
        try:
            yield measured
        finally:
            measured.seconds = time.perf_counter() - start
            finished.set()
            sampler.join()

    def run(self, interface: str, ways: Ways, **expected: object) -> MeasuredJob:
        """Time a job from the start of its request to its end, and check its counts."""
        if interface == COMMAND:
            return self.command(*ways.command, **expected)
        with self.pages() if interface == PAGE else self.api() as client, self.measure() as measured:
            start = time.time()
            job = checked(self.submit(client, ways.page if interface == PAGE else ways.api), **expected)
        assert job.ended_at
        return MeasuredJob(job.ended_at.timestamp() - start, measured.peak_mb, job=job)

    def submit(self, client: httpx.Client, post: Post) -> Job:
        last = Job.objects.aggregate(last=Max("pk", default=0))["last"]
        with ExitStack() as stack:
            files = {name: stack.enter_context(path.open("rb")) for name, path in post.files.items()}
            if post.url.startswith("/api/") and not files:
                response = client.post(post.url, json=post.fields)
            else:
                response = client.post(post.url, data=post.fields, files=files)
        job = Job.objects.filter(pk__gt=last, created_by__isnull=False).order_by("pk").first()
        if response.is_error or not job:
            raise RuntimeError(f"{post.url} submitted no job: {response.status_code} {response.text[:500]}")
        return job

    def command(self, *arguments: object, **expected: object) -> MeasuredJob:
        """Run a job command, and check its counts. Its time is the one that it prints: from submission to the end."""
        with self.measure() as measured:
            command = [sys.executable, "-m", "kbapp", *map(str, arguments), "--json"]
            output = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False).stdout
        shutil.rmtree(self.output, ignore_errors=True)
        printed = json.loads(output)
        job = checked(Job.objects.get(pk=printed["job"]), **expected)
        return MeasuredJob(printed["seconds"], measured.peak_mb, job=job)

    def psql(self, sql: str) -> float:
        """The seconds that psql takes to run `sql` with its output going to a file, for baselines."""
        output = self.folder / "psql.out"
        command = [postgres.programs() / "psql", "-h", home.SOCKETS, "-U", "kbapp", "-Xq", "-o", output, "-c", sql]
        with self.measure() as measured:
            subprocess.run([*map(str, command)], check=True, env={"PATH": os.defpath})
        output.unlink()
        return measured.seconds

    def report(self, work: str, interface: str, size: int, measured: Measured | float, **against: float | None) -> None:
        """Add a row. `against` is its baseline and target, named as in `Row`."""
        measured = measured if isinstance(measured, Measured) else Measured(measured)
        self.rows.append(Row(work, interface, size, measured.seconds, measured.peak_mb, **against))
        print(self.rows[-1], file=sys.stderr, flush=True)

    @contextmanager
    def attempt(self, name: str) -> Iterator[None]:
        """A failure in the block is noted, and loses no other rows."""
        try:
            yield
        except Skip as reason:
            print(f"Skipped {name}: {reason}.", file=sys.stderr)
        except Exception:
            self.failures.append(name)
            traceback.print_exc()


_registry: dict[str, Callable[[Bench], None]] = {}


def benchmark(function: Callable[[Bench], None]) -> Callable[[Bench], None]:
    _registry[function.__name__] = function
    return function


def discover() -> dict[str, Callable[[Bench], None]]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name != "__main__":
            import_module(f"benchmarks.{module.name}")
    return _registry
