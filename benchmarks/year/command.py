"""./run bench year: a library's year with faults, after which everything must equal a model's."""

import argparse
import logging
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks import installation

SETTINGS = {
    "KBAPP_JOB_LEASE_SECONDS": "2",
    "KBAPP_DELIVERY_RETRY_SECONDS": "0.5",
    "KBAPP_OAI_PAGE_SIZE": "100",
    "KBAPP_WORKERS": "2",
    "KBAPP_WEB_PROCESSES": "1",
    "KBAPP_MAX_JOBS_PER_USER": "1000",
    "KBAPP_POSTGRES_OPTIONS": "shared_buffers=128MB,max_wal_size=128MB",
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="./run bench year", description=__doc__)
    parser.add_argument("--weeks", type=int, default=52)
    parser.add_argument("--months", type=int, default=12, help="How often each title list is fetched in that time.")
    parser.add_argument("--lists", type=int, default=200)
    parser.add_argument("--suppliers", type=int, default=10, choices=range(2, 27), metavar="N")
    parser.add_argument("--faults", type=int, default=300, help="It fails unless this many hit running work.")
    parser.add_argument("--seed", type=int, default=1, help="It fixes the data. Where faults strike depends on timing.")
    parser.add_argument("--keep", type=Path, help="Work in this new folder, and leave the log and the data there.")
    options = vars(parser.parse_args(arguments))
    with tempfile.TemporaryDirectory(prefix="kbapp-year-") as temporary:
        folder = (options.pop("keep") or Path(temporary)).resolve()
        installation.set_up_django(folder / "home", SETTINGS)
        return run(folder, **options)


def run(folder: Path, **options: int) -> int:
    # These need Django set up.
    from benchmarks.year import report
    from benchmarks.year.library import Library
    from benchmarks.year.scenario import Plan, Year
    from kbapp.drills.ground import Failure

    # The SFTP server would report each client that a fault has killed.
    logging.getLogger("paramiko").setLevel(logging.CRITICAL)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    start, library, failure = time.monotonic(), Library(folder / "kbapp.log"), ""
    with ExitStack() as stack:
        stack.enter_context(library.opened())
        year = Year(Plan(**options), library, folder, stack)
        try:
            year.run(lambda line: print(f"{line} ({time.monotonic() - start:.0f} s)", file=sys.stderr))
        except Failure as error:
            failure = str(error)
        except KeyboardInterrupt:
            failure = "It was stopped before the year's end."
        print(*report.paragraphs(year, failure), sep="\n\n")
    return int(bool(failure))
