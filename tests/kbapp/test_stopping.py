"""One signal stops a command and all that it started, whenever it arrives."""

import subprocess
import sys

import pytest

from jobs.submit import submit
from tests.jobs.sample import Sample
from tests.support import started

PRELUDE = """
import os, signal, time, weakref
main = os.getpid()
stop = lambda: os.kill(main, signal.SIGTERM)
"""


def stop_workers(arrangement):
    """What was printed. The output ends only when the last process has."""
    program = f"{PRELUDE}{arrangement}\nimport tests.jobs.sample_worker"
    with started([sys.executable, "-c", program, "worker"], stderr=subprocess.PIPE, text=True) as process:
        return process.communicate(timeout=30)[1]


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
    assert stop_workers(arrangement) == ""


def test_a_stop_while_a_worker_forks_ends_the_new_process_too(db, tmp_path):
    submit(Sample, {"gate": str(tmp_path / "never opened")}, None)
    in_a_worker = "os.getpid() != main and (stop(), time.sleep(10))"

    assert stop_workers(f"os.register_at_fork(after_in_parent=lambda: {in_a_worker})") == ""
