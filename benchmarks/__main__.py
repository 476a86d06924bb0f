"""./run bench [--size N] [NAME ...]: run the benchmarks against a fresh data folder and print one table."""

import argparse
import os
import pkgutil
import socket
import subprocess
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

import django
import psutil


def main() -> int:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", help="Benchmarks to run, in order (default: all but the largest).")
    parser.add_argument("--size", type=int, default=1_000_000, help="Rows of each kind. 20000 makes a quick run.")
    parser.add_argument("--keep", type=Path, help="Work in this folder, and leave it for another run or a look.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="kbapp-bench-") as temporary:
        return run(options.names, options.size, (options.keep or Path(temporary)).resolve())


def run(names: list[str], size: int, folder: Path) -> int:
    for name in [name for name in os.environ if name.startswith(("KBAPP_", "DATABASE_URL", "REDIS_URL"))]:
        del os.environ[name]
    os.environ.update(KBAPP_HOME=str(folder / "home"), DJANGO_SETTINGS_MODULE="kbapp.settings")
    import_module("kbapp.home").create()
    django.setup()
    from benchmarks import harness

    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name != "__main__":
            import_module(f"benchmarks.{module.name}")
    if unknown := set(names) - harness.registry.keys():
        sys.exit(f"No benchmark is named {', '.join(unknown)}. Choose from: {', '.join(harness.registry)}.")

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = [sys.executable, "-m", "kbapp", "serve", "--port", str(port)]
    failed = False
    with subprocess.Popen(serve, cwd=harness.ROOT, stdout=subprocess.PIPE, text=True) as server:
        try:
            if not any("is running" in line for line in server.stdout or ()):
                return 1
            bench = harness.Bench(size, folder, f"http://127.0.0.1:{port}", psutil.Process(server.pid))
            for name in names or [name for name in harness.registry if name not in harness.only_by_name]:
                try:
                    harness.registry[name](bench)
                except harness.Skip as reason:
                    print(f"Skipped {name}: {reason}.", file=sys.stderr)
                except Exception:
                    failed = True
                    traceback.print_exc()
        finally:
            server.terminate()

    print("| Work | Through | Size | Seconds | Baseline | Ratio | Target | Peak MB |")
    print("| --- | --- | ---: | ---: | ---: | ---: | --- | ---: |")
    for each in bench.results:
        cells = [
            each.feature,
            each.interface,
            f"{each.size:,}",
            f"{each.measured.seconds:.2f}",
            f"{each.baseline:.2f}" if each.baseline else "",
            each.ratio,
            each.target + (" **missed**" if each.met is False else ""),
            f"{each.measured.peak_mb:.0f}" if each.measured.peak_mb else "",
        ]
        print(f"| {' | '.join(cells)} |")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
