"""Turns the signals that stop a command into a `KeyboardInterrupt`, so that it leaves by way of its clean-up."""

import math
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# Debounce: a held Ctrl-C would otherwise interrupt the clean-up too.
BURST_SECONDS = 0.1

_signalled_at = -math.inf


def by_interrupt() -> None:
    # SIGINT is set too, because a shell starts background commands with it ignored.
    for stop in SIGNALS:
        if not (stop == signal.SIGHUP and signal.getsignal(stop) == signal.SIG_IGN):  # Respect nohup.
            signal.signal(stop, _interrupt)
    sys.unraisablehook = _repeat_if_dropped


def at_once() -> None:
    """For a forked child, whose parent cleans up. A signal that was blocked at the fork kills it here."""
    for stop in SIGNALS:
        signal.signal(stop, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)


@contextmanager
def put_off() -> Iterator[None]:
    """Block the signals for a while. Start threads in here: they inherit the mask, so the main thread gets signals."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _interrupt(number: int, _: object) -> None:
    global _signalled_at
    if number in signal.pthread_sigmask(signal.SIG_BLOCK, ()):
        signal.raise_signal(number)  # Blocked here but delivered to another thread: make it pending again.
        return
    earlier, _signalled_at = _signalled_at, time.monotonic()
    if _signalled_at - earlier > BURST_SECONDS:
        raise KeyboardInterrupt


def _repeat_if_dropped(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finalizer or a fork's hook, and the command would run on."""
    global _signalled_at
    if dropped.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)).start()
        _signalled_at = -math.inf
    else:
        sys.__unraisablehook__(dropped)
