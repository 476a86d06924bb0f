"""Runs drills and judges them against an undisturbed run of the same work."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

from django.db import connection

from holdings.holdingsiq.simulator import Simulator
from imports.sources.models import Arrival
from jobs.models import Job, Status
from jobs.runner import CRASHED
from jobs.submit import run_again
from kbapp import schema, services
from kbapp.drills import vendor, work
from kbapp.drills.faults import FAULTS
from kbapp.drills.ground import Failure, Ground


@dataclass
class Undisturbed:
    seconds: float
    counts: dict[str, int]
    outcome: dict[str, Any]


@dataclass
class Drill:
    work: str
    fault: str
    # How far through the undisturbed run's time the fault strikes.
    point: float
    passed: bool = True
    remark: str = ""


def run(works: list[str], faults: list[str], count: int, seed: int, log: Path) -> Iterator[Drill]:
    chance = random.Random(seed)
    pairs = list(product(works, faults))
    chance.shuffle(pairs)
    ground = Ground(log)
    with services.running(), Simulator(work.HOLDINGS) as simulator, vendor.serving(work.RECORDS_FILE) as url:
        try:
            schema.migrate()
            ground.start_workers()
            work.prepare(ground, simulator, url)
            ground.save_database()
            expected: dict[str, Undisturbed] = {}
            for name, fault in islice(cycle(pairs), count):
                if name not in expected:
                    expected[name] = _undisturbed(ground, name)
                drill = Drill(name, fault, chance.random())
                try:
                    drill.remark = _judge(ground, _interrupt(ground, drill, expected[name]), expected[name])
                except Failure as failure:
                    drill.passed, drill.remark = False, str(failure)
                yield drill
        finally:
            ground.kill_workers()


def _start(ground: Ground, name: str) -> Job:
    ground.put_database_back()
    for path in work.DELIVERED.iterdir():
        path.unlink()
    command, *arguments = work.WORK[name]
    job = ground.submit(str(command), *arguments)
    ground.wait_for_start(job)
    return job


def _undisturbed(ground: Ground, name: str) -> Undisturbed:
    job = ground.wait(_start(ground, name))
    if not (job.is_completed and job.started_at and job.ended_at):
        raise Failure(f"The undisturbed {name} ended as {job.status}: {job.error}")
    return Undisturbed((job.ended_at - job.started_at).total_seconds(), job.outcomes, work.outcome(job))


def _interrupt(ground: Ground, drill: Drill, expected: Undisturbed) -> Job:
    while True:
        job = _start(ground, drill.work)
        time.sleep(drill.point * expected.seconds)
        if Job.objects.get(pk=job.pk).is_active:
            FAULTS[drill.fault](ground)
            connection.close()
            return job
        drill.point /= 2  # The job had already ended, which would prove nothing.


def _again(ground: Ground, job: Job, failed_file: Arrival | None) -> Job:
    if failed_file:
        return ground.submit("decide_source", failed_file.source, "retry")
    # It may have been the export that failed, which Run again on the delivery would not repeat.
    return ground.submit("deliver", "Discovery") if job.kind == "deliver" else run_again(job, None)


def _judge(ground: Ground, job: Job, expected: Undisturbed) -> str:
    job = ground.wait(job)
    failed_file = Arrival.objects.filter(state=Arrival.State.FAILED).first()
    if failed_file or job.status == Status.FAILED:
        error = failed_file.problem if failed_file else job.error
        if not error or error.startswith(CRASHED):
            raise Failure("It failed without a clear reason.")
        remark = f"failed clearly, and Run again completed it ({error})"
        job = ground.wait(_again(ground, job, failed_file))
    else:
        attempts = max(job.parts.values_list("attempt", flat=True))
        remark = f"completed by itself, at attempt {attempts}"
        if job.outcomes != expected.counts:
            raise Failure(f"Its counts are {job.outcomes}, not {expected.counts}.")
    if not job.is_completed:
        raise Failure(f"It ended as {job.status}: {job.error}")
    found = work.outcome(job)
    if differing := [name for name in found if found[name] != expected.outcome[name]]:
        raise Failure(f"These differ from the undisturbed run: {', '.join(differing)}. It {remark}.")
    return remark
