import subprocess
import sys

from tests.support import ROOT

PRELUDE = """
import os, signal, threading, time
from common import stopping

def signal_and_say(pause):
    try:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(pause)
        print("ran on")
    except KeyboardInterrupt:
        print("interrupted")

stopping.by_interrupt()
"""


def said(program):
    return subprocess.check_output([sys.executable, "-c", PRELUDE + program], cwd=ROOT, text=True).splitlines()


def test_a_burst_of_signals_interrupts_once_and_a_later_one_again():
    program = """
stopping.BURST_SECONDS = 1
signal_and_say(0)
signal_and_say(1.1)
signal_and_say(0)
"""
    assert said(program) == ["interrupted", "ran on", "interrupted"]


def test_a_signal_is_put_off_even_if_another_thread_takes_it():
    program = """
threading.Thread(target=time.sleep, args=[60], daemon=True).start()
try:
    with stopping.put_off():
        signal_and_say(0.2)
except KeyboardInterrupt:
    print("interrupted afterwards")
"""
    assert said(program) == ["ran on", "interrupted afterwards"]
