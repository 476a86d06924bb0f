"""Strikes running work with faults. One that finds nothing to hit waits for its chance, and counts only then."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

import psutil
from django.conf import settings
from django.db import connection

from benchmarks.year.library import Library
from benchmarks.year.outlets import Outlets
from benchmarks.year.sources import Sources
from common import bulk
from kbapp.drills import faults as drills
from tests.transfers import servers

OUTAGE_SECONDS = 0.5
HARVEST, FETCH, DELIVERY = "harvest", "fetch_source", "deliver"
# A part whose worker has died has no session, though its lease may not have lapsed yet.
RUNNING = """
    SELECT job.kind, session.pid, session.backend_xid IS NOT NULL
    FROM jobs_part AS part JOIN jobs_job AS job ON job.id = part.job_id
    JOIN pg_stat_activity AS session ON session.application_name = format('kbapp-part-%%s-%%s', part.id, part.attempt)
    WHERE part.state = 'running'
"""


class Running(NamedTuple):
    kind: str
    session: int = 0
    has_uncommitted_writes: bool = False


class Fault(NamedTuple):
    strike: Callable[[], object]
    # How many of each round of faults are of this kind. Those that take long are fewer.
    share: int
    hits: Callable[[Running], bool] = lambda work: work.kind != HARVEST
    # Whether the work must go on meanwhile in order to feel it.
    is_outage: bool = False


class Faults:
    def __init__(self, library: Library, sources: Sources, outlets: Outlets, chance: random.Random) -> None:
        self.library, self.sources, self.outlets, self.chance = library, sources, outlets, chance
        self.kinds = {
            "kill-horse": Fault(partial(drills.kill_horse, library), 6),
            "kill-worker": Fault(partial(drills.kill_worker, library), 2),
            "kill-everything": Fault(partial(drills.kill_everything, library), 1),
            "kill-web": Fault(library.kill_web, 2, lambda work: work.kind == HARVEST),
            "empty-redis": Fault(partial(drills.empty_redis, library), 3),
            "restart-postgres": Fault(partial(drills.restart_postgres, library), 2),
            "end-sessions": Fault(self._end_sessions, 2),
            "outlast-lease": Fault(partial(time.sleep, settings.JOB_LEASE_SECONDS + 1), 1),
            "commit-late": Fault(self._harvest_meanwhile, 3, lambda work: work.has_uncommitted_writes),
            "break-storage": Fault(partial(drills.break_storage, library, OUTAGE_SECONDS), 3, is_outage=True),
            "consumer-down": Fault(self._consumers_down, 3, lambda work: work.kind == DELIVERY, is_outage=True),
        }
        self.mishaps = {"vendor-cuts": _cut_transfer, "vendor-busy": servers.answer(status=503)}
        self.coming = self._rounds()
        self.due: list[str] = []
        self.planned, self.by_kind, self.by_work = Counter[str](), Counter[str](), Counter[str]()

    def _rounds(self) -> Iterator[str]:
        names = [*self.mishaps, *(name for name, fault in self.kinds.items() for _ in range(fault.share))]
        while True:
            yield from self.chance.sample(names, len(names))

    def add(self) -> None:
        self.planned[name := next(self.coming)] += 1
        if name in self.mishaps:
            self.sources.mishaps.append(partial(self._vendor_fails, name))
        else:
            self.due.append(name)

    def strike_during(self, seconds: float, is_over: Callable[[], bool]) -> None:
        """At random moments of work that should take about this long."""
        moment = time.monotonic() + self.chance.uniform(0, seconds)

        def look() -> bool:
            nonlocal moment
            if self.due and time.monotonic() > moment and self._choose(self._running()) and self._strike():
                moment = time.monotonic() + self.chance.uniform(0, seconds / (1 + len(self.due)))
            return is_over()

        self.library.until(look)

    def _running(self) -> list[Running]:
        return [*map(Running._make, bulk.fetch(RUNNING, [])), *[Running(HARVEST)] * self.outlets.is_harvest_waiting]

    def _choose(self, running: list[Running]) -> str | None:
        return next((name for name in self.due if any(map(self.kinds[name].hits, running))), None)

    def _strike(self) -> bool:
        """The jobs are stopped first, so that those seen running are the ones that it hits."""
        with self._jobs_stopped():
            if not (name := self._choose(running := self._running())):
                return False
            fault = self.kinds[name]
            self.due.remove(name)
            self._count(name, {work.kind for work in running if fault.hits(work)})
            if not fault.is_outage:
                fault.strike()
        if fault.is_outage:
            fault.strike()
        connection.close()
        return True

    @contextmanager
    def _jobs_stopped(self) -> Iterator[None]:
        horses = [horse for horse, _ in self.library.horses()]
        _tell(horses, psutil.Process.suspend)
        try:
            yield
        finally:
            _tell(horses, psutil.Process.resume)

    def _count(self, name: str, work: set[str]) -> None:
        self.by_kind[name] += 1
        self.by_work.update(work)
        self.library.note(f"{name} hits {', '.join(sorted(work))}")

    def _end_sessions(self) -> None:
        bulk.execute("SELECT pg_terminate_backend(pid) FROM unnest(%s) AS pid", [[w.session for w in self._running()]])

    def _harvest_meanwhile(self) -> None:
        """Long enough for the date of a response to pass that of the writes, and well within the lease."""
        time.sleep(1)
        self.outlets.start_harvests()
        time.sleep(0.3)

    def _consumers_down(self) -> None:
        aside = self.outlets.folder.rename(self.outlets.folder.with_suffix(".down"))
        time.sleep(OUTAGE_SECONDS)
        aside.rename(self.outlets.folder)

    def _vendor_fails(self, name: str, handler: SimpleHTTPRequestHandler) -> None:
        self._count(name, {FETCH})
        self.mishaps[name](handler)


def _cut_transfer(handler: SimpleHTTPRequestHandler) -> None:
    content = Path(handler.translate_path(handler.path)).read_bytes()
    servers.answer(content[: len(content) // 2], Content_Length=len(content))(handler)


def _tell(processes: list[psutil.Process], action: Callable[[psutil.Process], None]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            action(process)
