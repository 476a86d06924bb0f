"""./run bench [--size N] [NAME ...]: run the benchmarks against a fresh data folder and print one table."""

import argparse
import gc
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks import installation
from benchmarks.table import HEADER
from benchmarks.year import command as year

# In this order each finds the data that it needs already there.
DEFAULT = """
    import_authorities linking heading_change import_bibs marc_scan edit_bibs edit_against_catmandu marc_export
    kbart_load kbart_load_large package_export package_export_other_formats package_export_click
    change_streams change_streams_marc oai_harvest overlap_export small_packages holdings_sync sync_interfaces
    sources_unchanged source_large_file
    holdings_pages catalogue_pages export_manager pages_beside_slow_lines
    pages_during_import export_during_large_jobs
    authority_reports import_interfaces instance_load import_untuned import_against_catmandu
    editing_pages match_on_local_field withdraw_set undo_large
""".split()  # noqa: SIM905 (a line for each stage reads better than a line for each name)
# These run only when they are named.
LONG = [
    "growth",
    "edit_all_bibs",
    "linking_full",
    "marc_export_full",
    "marc_scan_full",
    "package_export_excel_full",
    "writing_beside_streams",
]


def main() -> int:
    if sys.argv[1:2] == ["year"]:  # It tests results and not speed, in an installation of its own.
        return year.main(sys.argv[2:])
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="Benchmarks to run, in order (default: all but the largest).")
    parser.add_argument("--size", type=int, default=1_000_000, help="Rows of each kind. 20000 makes a quick run.")
    parser.add_argument("--keep", type=Path, help="Work in this folder, and leave it for another run or a look.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="kbapp-bench-") as temporary:
        return run(options.names or DEFAULT, options.size, (options.keep or Path(temporary)).resolve())


def run(names: list[str], size: int, folder: Path) -> int:
    installation.set_up_django(folder / "home", {})
    from benchmarks import harness

    benchmarks = harness.discover()
    if unknown := set(names) - benchmarks.keys():
        sys.exit(f"No benchmark is named {', '.join(unknown)}. Choose from: {', '.join(benchmarks)}.")

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = [sys.executable, "-m", "kbapp", "serve", "--port", str(port)]
    with subprocess.Popen(serve, cwd=harness.ROOT, stdout=subprocess.PIPE, text=True) as server:
        bench = harness.Bench(size, folder, f"http://127.0.0.1:{port}", psutil.Process(server.pid))
        try:
            if not any("is running" in line for line in server.stdout or ()):
                return 1
            for name in names:
                gc.freeze()  # Or scanning the data that is cached here would slow the baselines.
                start = time.monotonic()
                with bench.attempt(name):
                    benchmarks[name](bench)
                print(f"{name} took {time.monotonic() - start:.0f} s.", file=sys.stderr)
        except KeyboardInterrupt:
            bench.failures.append("interrupted")
        finally:
            server.terminate()

    print(HEADER, *bench.rows, sep="\n")
    if bench.failures:
        print(f"Failed: {'; '.join(bench.failures)}.", file=sys.stderr)
    return int(bool(bench.failures))


if __name__ == "__main__":
    sys.exit(main())
