"""Keeps a set of child processes running. They are forked, so Django is loaded once for all of them."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Self

from django.conf import settings
from django.db import connections

from common import stopping
from jobs import worker

logger = logging.getLogger(__name__)

Program = Callable[[], object]

# Kept free of large jobs, so that a small one never waits behind them.
SMALL_JOB_WORKERS = 2


def workers() -> dict[str, Program]:
    any_job = {f"worker {n + 1}": worker.work for n in range(settings.WORKERS)}
    small = partial(worker.work, small_only=True)
    return {**any_job, **{f"small-job worker {n + 1}": small for n in range(SMALL_JOB_WORKERS)}}


class Supervisor:
    def __init__(self, programs: dict[str, Program]) -> None:
        self.programs = programs
        self.children: dict[str, BaseProcess] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with stopping.put_off():
            for child in self.children.values():
                child.terminate()
            for child in self.children.values():
                child.join(10)
                child.kill()

    def keep_running(self) -> None:
        """Start whichever children are not running."""
        for name, program in self.programs.items():
            if child := self.children.get(name):
                if child.is_alive():
                    continue
                logger.warning("The %s stopped, and is being restarted", name)
            connections.close_all()
            child = multiprocessing.get_context("fork").Process(target=_run, args=(program, os.getpid()), name=name)
            with stopping.put_off():  # A signal between these two lines would orphan the child.
                child.start()
                self.children[name] = child

    def run_forever(self, each_second: Program = tuple) -> None:
        while True:
            self.keep_running()
            time.sleep(1)
            each_second()


def _run(program: Program, parent: int) -> None:
    os.setpgid(0, 0)  # Ctrl-C reaches the parent alone, which stops things in order.
    threading.Thread(target=_stop_with, args=(parent,), daemon=True).start()  # It inherits the blocked signals.
    stopping.at_once()
    program()


def _stop_with(parent: int) -> None:
    """A parent killed outright cannot stop its children, so each watches for that."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(2)
    os.killpg(0, signal.SIGKILL)
