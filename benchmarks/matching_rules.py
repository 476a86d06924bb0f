"""python -m benchmarks.matching_rules OTHER_CHECKOUT FOLDER: what two versions of kbapp merge and keep apart.

Each loads every file of the folder into an empty library with the default profile, and then the same records with a
new 005. The records that the two treat differently are printed side by side, to be read.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from catalog.marc import stored
from catalog.marc.reading import frames, parse
from catalog.marc.record import DELIMITER, Record

SHOWN_TAGS = {"001", "003", "008", "020", "035", "100", "110", "245", "250", "260", "264", "300"}

Log = list[dict[str, str]]


def revised(record: Record) -> Record:
    fields = [field for field in record.fields if field[0] != "005"]
    fields.insert(sum(tag < "005" for tag, _ in fields), ("005", "20300101000000.0"))
    return Record(record.leader, fields)


def logs_of(checkout: Path, files: list[Path]) -> list[Log]:
    logs = []
    with tempfile.TemporaryDirectory(prefix="kbapp-matching-") as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("KBAPP", "DATABASE", "REDIS"))}
        env |= {"KBAPP_HOME": f"{folder}/home", "PYTHONDONTWRITEBYTECODE": "1"}
        for file in files:
            output = Path(folder, file.stem)
            command = [sys.executable, "-m", "kbapp", "import_marc", str(file), "--output", str(output)]
            if subprocess.run(command, cwd=checkout, env=env, stdout=sys.stderr, check=False).returncode not in (0, 3):
                sys.exit(f"The import failed in {checkout}.")
            with next(output.glob("*.csv")).open(encoding="utf-8-sig", newline="") as log:
                logs.append(list(csv.DictReader(log)))
    return logs


def partners(log: Log) -> list[int | None]:
    """For each record, the first one before it that became the same stored record."""
    first: dict[str, int] = {}
    found = [first.setdefault(row["Record ID"] or f"none {number}", number) for number, row in enumerate(log)]
    return [None if partner == number else partner for number, partner in enumerate(found)]


def show(place: str, record: Record) -> None:
    fields = [f"{tag} {content[:110]}".replace(DELIMITER, "$") for tag, content in record.fields if tag in SHOWN_TAGS]
    print(f"  {place}: {' | '.join(fields)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="A checkout of the version to compare with.")
    parser.add_argument("folder", type=Path, help="MARC files.")
    options = parser.parse_args()
    csv.field_size_limit(sys.maxsize)
    paths = sorted(options.folder.iterdir())
    read = [(f"{path.name} {frame.position}", parse(frame).record) for path in paths for frame in frames(path)]
    with tempfile.TemporaryDirectory(prefix="kbapp-matching-") as folder:
        files = [Path(folder, "first.mrc"), Path(folder, "revised.mrc")]
        files[0].write_bytes(b"".join(stored.encode(record) for _, record in read))
        files[1].write_bytes(b"".join(stored.encode(revised(record)) for _, record in read))
        logs = {"other": logs_of(options.other, files), "this": logs_of(Path(__file__).parents[1], files)}
    for name, loads in logs.items():
        for load, log in zip(("first load", "with a new 005"), loads, strict=True):
            print(f"{name}, {load}: {dict(Counter(row['Outcome'] for row in log))}")
    kinds: Counter[str] = Counter()
    log = logs["this"][0]
    for number, (before, now) in enumerate(zip(partners(logs["other"][0]), partners(log), strict=True)):
        row = log[number]
        if now is not None:
            kind = "newly merged" if before is None else "merged by both"
        elif before is not None:
            kind = "newly kept apart"
        elif "Not matched on" in row["Warnings"]:
            kind = "kept apart by both, with a warning"
        else:
            continue
        kinds[kind] += 1
        print(f"\n{kind}: {row['Matched on']} {row['Warnings']}")
        for each in (before if now is None else now, number):
            if each is not None:
                show(*read[each])
    print(f"\n{dict(kinds)}")


if __name__ == "__main__":
    main()
