"""One signal stops a command and all that it started, whenever it arrives."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from jobs.models import Job
from jobs.submit import submit
from kbapp.services import system
from tests.jobs.sample import Sample
from tests.support import eventually, started

PRELUDE = """
import logging, os, signal, time, weakref
logging.disable(logging.INFO)
main = os.getpid()
stop = lambda: os.kill(main, signal.SIGTERM)
"""
WORKERS = "import tests.jobs.sample_worker"
COMMAND = "import tests.jobs.sample_command"


def program(*lines, argument):
    command = [sys.executable, "-c", "\n".join([PRELUDE, *lines]), argument]
    return started(command, stderr=subprocess.PIPE, text=True)


def complaints(*lines, argument="worker"):
    """The output ends only when the last process has."""
    with program(*lines, argument=argument) as process:
        return process.communicate(timeout=60)[1]


@pytest.mark.parametrize(
    "arrangement",
    [
        "os.register_at_fork(after_in_parent=stop)",
        "os.register_at_fork(after_in_parent=stop, after_in_child=lambda: time.sleep(0.3))",
        "from kbapp import schema; schema.migrate = lambda: weakref.finalize(set(), stop)",
    ],
    ids=["during a fork", "before a child has begun", "in a finalizer"],
)
def test_a_stop_is_not_lost(db, arrangement):
    assert complaints(arrangement, WORKERS) == ""


def test_a_stop_is_not_swallowed_by_an_import(db):
    setting_up = """
import contextlib, django, kbapp.cli
def setup(real=django.setup):
    with contextlib.suppress(BaseException):
        stop()
    real()
django.setup = setup
kbapp.cli.main()
"""
    assert complaints(setting_up) == ""


def test_a_stop_while_a_worker_forks_ends_the_new_process_too(db, tmp_path):
    submit(Sample, {"gate": str(tmp_path / "never opened")}, None)
    in_a_worker = "os.register_at_fork(after_in_parent=lambda: os.getpid() != main and (stop(), time.sleep(10)))"

    assert complaints(in_a_worker, WORKERS) == ""


def test_ctrl_c_cancels_a_commands_job(db, tmp_path):
    gate = tmp_path / "gate"
    with program(COMMAND, argument=gate) as command:
        eventually(gate.with_suffix(".pid").exists)
        command.send_signal(signal.SIGINT)
        eventually(Job.objects.filter(ending="cancelled").exists)
        gate.touch()
        command.communicate(timeout=60)

    assert (command.returncode, Job.objects.get().status) == (1, "cancelled")


@pytest.mark.parametrize(("moment", "statuses"), [("stop()", []), ("transaction.on_commit(stop)", ["cancelled"])])
def test_a_job_that_is_stopped_as_it_is_submitted_does_not_run_later(db, tmp_path, moment, statuses):
    arrangement = f"""
import django; django.setup()
from django.db import transaction
from jobs import dispatch
dispatch.send_after_commit = lambda: {moment}
"""
    assert complaints(arrangement, COMMAND, argument=tmp_path / "gate") == ""
    assert list(Job.objects.values_list("status", flat=True)) == statuses


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux offers a signal first to the thread that is named.")
def test_a_worker_stops_whichever_of_its_threads_is_offered_the_signal(workers):
    def idle_workers():
        found = [each for each in psutil.Process(workers.pid).children() if each.num_threads() == 3]
        return found if len(found) == 4 else None

    for place, worker in enumerate(eventually(idle_workers)[:2], 1):
        os.kill(worker.threads()[place].id, signal.SIGTERM)
        eventually(lambda worker=worker: not system.is_alive(worker), seconds=20)
