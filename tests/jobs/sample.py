"""A job kind that does what its parameters say, for testing the runner."""

import errno
import os
import signal
import threading
import time
from concurrent.futures import Future
from pathlib import Path

import psycopg
from django.db import OperationalError

from accounts import audit
from accounts.models import AuditEntry, Role
from jobs.kinds import JobKind, register
from jobs.run import JobError, NeedsDecision, Postpone, WaitForParts


@register
class Sample(JobKind):
    """Writes an audit entry for each of `rows` numbers, a step each, and then a file that lists them all."""

    name = "sample"
    label = "Sample"
    role = Role.LIBRARIAN
    outcomes = ("written", "failed")
    error_outcomes = ("failed",)
    outcome_labels = {"failed": "Rows that failed"}

    def describe(self, params):
        return params.get("description", "Some numbers")

    def is_large(self, params):
        return params.get("large", False)

    def exclusive_key(self, params):
        return params.get("key", "")

    def run(self, run):
        params = run.params
        if params.get("parts") and not run.checkpoint:
            with run.step() as step:
                step.add_parts(params["parts"])
                step.checkpoint["split"] = True
            raise WaitForParts
        if params.get("ask") and not run.job.decision:
            raise NeedsDecision(params["ask"])
        if params.get("postpone") and not run.checkpoint:
            with run.step() as step:
                step.checkpoint["postponed"] = True
            raise Postpone(params["postpone"])
        rows = params.get("rows", 3)
        for row in range(run.checkpoint.get("row", 0), rows):
            run.progress(done=row, total=rows, stage="Counting")
            with run.step() as step:
                audit.record(None, f"sample {run.job.pk}", row)
                step.count(written=1)
                step.checkpoint["row"] = row + 1
                step.irreversible = params.get("irreversible", False)
                if row == 1:
                    _pause_at_gate(params)
        with run.file(params.get("name", "numbers.txt")) as file:
            file.out.write(" ".join(applied(run.job)).encode())
            file.rows = rows
            _misbehave(run, params)

    def run_part(self, run):
        with run.file(run.args["name"]) as file:
            file.out.write(run.args["name"].encode())
            _misbehave(run, run.args)

    def clean_up(self, job):
        audit.record(None, f"cleaned {job.pk}", job.status)


@register
class Writer(Sample):
    name = "sample_writer"
    write_queue = "samples"

    def can_resume(self, job):
        return True


def applied(job, action="sample"):
    return list(AuditEntry.objects.filter(action=f"{action} {job.pk}").order_by("pk").values_list("subject", flat=True))


def _pause_at_gate(params):
    """Stop in the middle of a transaction, saying which process did, until the gate is opened."""
    if gate := params.get("gate"):
        Path(f"{gate}.draft").write_text(str(os.getpid()))
        Path(f"{gate}.draft").rename(f"{gate}.pid")
        while not Path(gate).exists():
            time.sleep(0.02)


def _misbehave(run, params):
    match params.get("then"):
        case "refuse":
            raise JobError("That will not do.")
        case "refuse in unstorable text":
            run.progress(stage="a\0\udce9")
            raise JobError("a\0\udce9")
        case "lose the connection":
            raise OperationalError from psycopg.OperationalError("server closed the connection unexpectedly")
        case "crash":
            raise ValueError("a secret detail")
        case "fill the disk":
            raise OSError(errno.ENOSPC, "No space left on device")
        case "die":
            os.kill(os.getpid(), signal.SIGKILL)
        case "wait for a thread that runs out of memory":
            answer = Future()
            threading.Thread(target=lambda: answer.set_result(bytearray(2**62))).start()
            answer.result()
        case "start a thread that runs out of memory":
            thread = threading.Thread()
            thread._bootstrap_inner = lambda: bytearray(2**62)
            thread.start()
        case "count a failure":
            with run.step() as step:
                step.count(failed=1)
