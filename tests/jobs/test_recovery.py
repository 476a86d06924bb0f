"""Real workers, interrupted in the middle of a transaction."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from django.db import connection, transaction

from common.errors import InputError
from jobs import dispatch, lifecycle
from jobs.models import Job
from jobs.submit import cancel, submit
from jobs.waiting import wait
from kbapp import services
from kbapp.services import postgres, redis, system
from tests.jobs.sample import Sample, applied
from tests.support import eventually, files_of, started


def start_workers():
    command = [sys.executable, "-m", "tests.jobs.sample_worker", "worker", "--with-scheduler"]
    return started(command, env={**os.environ, "KBAPP_JOB_LEASE_SECONDS": "2"})


@pytest.fixture
def workers(db):
    with start_workers() as process:
        yield process


class Held:
    """A job that has committed row 0 and stands at a gate with row 1 uncommitted."""

    def __init__(self, gate, **params):
        self.gate = gate
        self.job = submit(Sample, {"gate": str(gate), **params}, None)
        pid_file = gate.with_suffix(".pid")
        eventually(pid_file.exists)
        self.horse = psutil.Process(int(pid_file.read_text()))

    def finish(self):
        self.gate.touch()
        return wait(self.job)


def assert_whole(job):
    assert (job.status, job.counts, applied(job)) == ("successful", {"written": 3}, ["0", "1", "2"])
    assert files_of(job) == {"numbers.txt": b"0 1 2"}


def kill_the_horse(held):
    held.horse.kill()


def kill_the_worker_but_not_its_horse(held):
    held.horse.parent().kill()


def empty_redis_and_kill_the_horse(held):
    dispatch.queue(dispatch.SMALL).connection.flushall()
    held.horse.kill()


def restart_redis_and_postgres(held):
    connection.close()
    redis.stop()
    postgres.stop()
    services.ensure_started()


@pytest.mark.parametrize(
    "fault",
    [kill_the_horse, kill_the_worker_but_not_its_horse, empty_redis_and_kill_the_horse, restart_redis_and_postgres],
)
def test_an_interrupted_job_resumes_with_nothing_applied_twice(workers, tmp_path, fault):
    held = Held(tmp_path / "gate")

    fault(held)

    assert_whole(held.finish())


def test_a_frozen_worker_is_replaced_and_can_write_nothing_when_it_wakes(workers, tmp_path):
    held = Held(tmp_path / "gate")
    held.horse.send_signal(signal.SIGSTOP)
    job = held.finish()

    held.horse.send_signal(signal.SIGCONT)
    eventually(lambda: not system.is_alive(held.horse))

    assert_whole(wait(job))


def test_a_job_whose_thread_runs_out_of_memory_ends_and_says_so(workers):
    jobs = [submit(Sample, {"then": f"{how} a thread that runs out of memory"}, None) for how in ("wait for", "start")]

    eventually(lambda: not Job.objects.filter(ended_at=None).exists())

    assert [("short of memory" in job.error, job.status) for job in map(wait, jobs)] == [(True, "failed")] * 2


def test_a_queued_job_survives_an_emptied_redis(db):
    job = submit(Sample, {}, None)
    dispatch.queue(dispatch.SMALL).connection.flushall()

    with start_workers():
        wait(job)

    assert_whole(job)


def test_stopping_the_workers_leaves_no_process_and_hands_the_job_back(workers, tmp_path, work):
    held = Held(tmp_path / "gate")
    children = psutil.Process(workers.pid).children(recursive=True)

    workers.terminate()
    workers.wait()

    assert [child for child in children if system.is_alive(child)] == []
    held.gate.touch()
    assert_whole(work(held.job))


def test_progress_shows_and_cancelling_stops_between_steps(workers, tmp_path):
    held = Held(tmp_path / "gate")
    eventually(lambda: held.job.refresh_from_db() or (held.job.stage, held.job.percent) == ("Counting", 33))

    cancel(held.job)

    assert (held.finish().status, applied(held.job), files_of(held.job)) == ("cancelled", ["0", "1"], {})


def test_it_is_too_late_to_cancel_after_an_irreversible_step(workers, tmp_path):
    held = Held(tmp_path / "gate", irreversible=True)

    with pytest.raises(InputError, match="too late"):
        cancel(held.job)

    assert_whole(held.finish())


def test_a_small_job_does_not_wait_behind_large_ones(workers, tmp_path):
    large = [Held(tmp_path / f"gate{number}", large=True) for number in range(2)]
    queued = submit(Sample, {"large": True}, None)

    assert_whole(wait(submit(Sample, {}, None)))

    queued.refresh_from_db()
    assert queued.status == "scheduled"
    for held in large:
        assert_whole(held.finish())


def test_a_process_that_freezes_while_it_has_a_job_locked_loses_the_lock(db, settings):
    job = submit(Sample, {}, None)

    def freeze():
        transaction.set_autocommit(False)
        lifecycle.lock(job.pk)

    with ThreadPoolExecutor(1) as other:
        settings.JOB_LEASE_SECONDS = 0.5
        other.submit(freeze).result()
        settings.JOB_LEASE_SECONDS = 60

        assert lifecycle.claim(job.parts.get().pk, "")
        other.submit(lambda: connection.close())


def test_a_waiting_command_restarts_the_servers_and_sees_its_job_through(db, tmp_path):
    gate = tmp_path / "gate"
    command = [sys.executable, "-m", "tests.jobs.sample_command", gate]
    environment = {**os.environ, "KBAPP_JOB_LEASE_SECONDS": "2"}
    with started(command, env=environment, stdout=subprocess.PIPE, text=True) as waiting:
        eventually(gate.with_suffix(".pid").exists)
        connection.close()
        redis.stop()
        postgres.stop()
        gate.touch()

        assert "successful" in waiting.communicate(timeout=90)[0]
    assert_whole(Job.objects.get())
