import os
import shutil
import subprocess
import sys
import tempfile
from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from common.env import HOME
from kbapp.drills import running
from kbapp.drills.faults import FAULTS
from kbapp.drills.ground import Failure
from kbapp.drills.work import WORK

# Small batches give many points to be interrupted between, and a short lease spares waiting.
SETTINGS = {
    "KBAPP_JOB_LEASE_SECONDS": "4",
    "KBAPP_MARC_PART_RECORDS": "500",
    "KBAPP_HOLDINGSIQ_PAGE_SIZE": "250",
    "KBAPP_POSTGRES_OPTIONS": "shared_buffers=128MB,max_wal_size=128MB,min_wal_size=32MB",
}
DISK_SIZE = "1500m"


class Command(BaseCommand):
    help = "Interrupt real jobs with real faults, in a throwaway installation, and check that nothing is lost."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--count", type=int, help="How many drills. Default: each pair of work and fault once.")
        parser.add_argument("--seed", type=int, default=1)
        parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
        parser.add_argument("--fault", nargs="+", choices=FAULTS, default=list(FAULTS))
        parser.add_argument("--log", type=Path, default=Path(os.devnull), help="Write the workers' log here.")
        parser.add_argument("--inside", type=Path, help=SUPPRESS)

    def handle(self, *args: Any, **options: Any) -> None:
        if options["inside"] != HOME:
            sys.exit(self._again_in_a_throwaway_installation())
        faults = options["fault"]
        if "fill-disk" in faults and not os.path.ismount(HOME):
            self.stderr.write("Skipping fill-disk, which needs Linux mount namespaces for a disk of its own.")
            faults.remove("fill-disk")
        count = options["count"] or len(options["work"]) * len(faults)
        passed = failed = 0
        try:
            for drill in running.run(options["work"], faults, count, options["seed"], options["log"]):
                passed, failed = passed + drill.passed, failed + (not drill.passed)
                verdict = "ok" if drill.passed else "FAILED"
                self.stdout.write(f"{verdict}: {drill.work}, {drill.fault} at {drill.point:.0%}: {drill.remark}")
                self.stdout.flush()
        except Failure as failure:
            raise CommandError(failure) from failure
        self.stdout.write(f"{passed} of {passed + failed} drills passed.")
        if failed:
            sys.exit(1)

    def _again_in_a_throwaway_installation(self) -> int:
        """Settings are fixed when a process starts, so the drills need a new one to be kept off the user's data."""
        own = ("KBAPP_", "DATABASE_URL", "REDIS_URL")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(own)} | SETTINGS
        # So that this copy of kbapp is the one that runs, from any folder.
        environment["PYTHONPATH"] = str(Path(__file__).parents[3])
        with tempfile.TemporaryDirectory(prefix="kbapp-drill-") as name:
            folder = str(Path(name).resolve())
            command = [*_on_a_small_disk(folder), sys.executable, "-m", "kbapp", *sys.argv[1:], "--inside", folder]
            with subprocess.Popen(command, env=environment | {"KBAPP_HOME": folder}) as drills:
                try:
                    return drills.wait()
                except KeyboardInterrupt:
                    drills.terminate()
                    return drills.wait()


def _on_a_small_disk(folder: str) -> list[str]:
    """A command prefix that mounts memory on the folder, seen by that command alone. Empty where that can't be done."""
    rights = [] if os.geteuid() == 0 else ["--user", "--map-current-user", "--keep-caps"]
    script = f'mount -t tmpfs -o size={DISK_SIZE},mode=700 tmpfs "$0" && exec "$@"'
    prefix = ["unshare", *rights, "--mount", "sh", "-c", script, folder]
    works = shutil.which("unshare") and subprocess.call([*prefix, "true"], stderr=subprocess.DEVNULL) == 0
    return prefix if works else []
