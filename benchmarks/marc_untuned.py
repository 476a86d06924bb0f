"""MARC imports that nobody tuned for. Unless it says otherwise, a baseline is the plain import of as many bibs."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import API, COMMAND, SMALL, Bench, Skip, benchmark
from benchmarks.marc_data import file_of, importing, loaded, pymarc_baseline, records, unseen, write
from catalog.keys import BIB
from catalog.marc.formats import FORMATS, MARC, Format
from catalog.marc.record import DELIMITER, Record
from catalog.models import Record as Stored

# An item field of this kind takes about 90 bytes, so a record with this many is close to ISO 2709's limit.
ITEMS = 900
LOCAL_TAG = "935"


@benchmark
def import_untuned(bench: Bench) -> None:
    """Each at a size and at ten times that, to show how time and memory grow."""
    for size in (bench.part(50) // 10, bench.part(50)):
        path = file_of(bench, BIB, size, start=unseen())
        dry = bench.command("import_marc", path, "--dry-run", created=size)
        plain = bench.run(API, importing(path), created=size)
        bench.report("MARC import of bibs, against pymarc", API, size, plain, baseline=pymarc_baseline(path))
        bench.report("MARC import of bibs, dry run", COMMAND, size, dry, baseline=plain.seconds)
        for format in FORMATS.values():
            name = "MARC-8" if format == MARC else format.label
            with bench.attempt(name):
                path = _in_marc8(bench, size) if format == MARC else _in_format(bench, size, format)
                measured = bench.run(API, importing(path), created=size)
                bench.report(f"MARC import of bibs, {name}", API, size, measured, baseline=plain.seconds)
        with bench.attempt("duplicates"):
            _import_duplicates(bench, size, plain.seconds)
        with bench.attempt("very large records"):
            _import_very_large(bench, size // 20)


def _in_format(bench: Bench, size: int, format: Format) -> Path:
    return write(bench, "untuned", records(bench.shared_data, BIB, size, start=unseen()), format)


def _in_marc8(bench: Bench, size: int) -> Path:
    if not shutil.which("yaz-marcdump"):
        raise Skip("yaz is not installed")
    path, source = bench.folder / "marc8.mrc", file_of(bench, BIB, size, start=unseen())
    with path.open("wb") as out:
        options = ["-f", "utf8", "-t", "marc8lossless", "-o", "marc", "-l", "9=32"]
        subprocess.run(["yaz-marcdump", *options, source], stdout=out, check=True)
    return path


def _import_duplicates(bench: Bench, size: int, baseline: float) -> None:
    first, second = (next(records(bench.shared_data, BIB, 1, start=unseen(), revision=n)) for n in (1, 2))
    path = write(bench, "duplicates", [first] * size)
    measured = bench.run(API, importing(path), created=1, unchanged=size - 1)
    bench.report("MARC import of one bib over and over", API, size, measured, baseline=baseline)
    path = write(bench, "duplicates", ((second, first)[n % 2] for n in range(size)))
    measured = bench.run(API, importing(path), updated=size)
    bench.report("MARC import of one bib, changed each time", API, size, measured, baseline=baseline)


def _import_very_large(bench: Bench, size: int) -> None:
    """The baseline is pymarc."""

    def with_items(bib: Record) -> Record:
        item = "  $aQA76.{0} .B{0} v.{0}$i3900200{0:07}$lMain library stacks$tBound volume$p{0}.00"
        items = [("945", item.format(number).replace("$", DELIMITER)) for number in range(ITEMS)]
        return Record(bib.leader, [*bib.fields, *items])

    path = write(bench, f"very-large-{size}", map(with_items, records(bench.shared_data, BIB, size, start=unseen())))
    measured = bench.run(API, importing(path), created=size)
    work = f"MARC import of bibs with {ITEMS} more fields, against pymarc"
    bench.report(work, API, size, measured, baseline=pymarc_baseline(path))


@benchmark
def match_on_local_field(bench: Bench) -> None:
    """The first import that matches on a field builds its keys for every bib. Its baseline is importing those bibs."""
    all_bibs, large, start = loaded(bench, BIB), bench.part(50), unseen()

    def bibs(count: int, revision: int) -> Iterator[Record]:
        for number, bib in enumerate(records(bench.shared_data, BIB, count, start=start, revision=revision), start):
            own = [field for field in bib.fields if field[0] != LOCAL_TAG]
            yield Record(bib.leader, [*own, (LOCAL_TAG, f"  {DELIMITER}a.b{number}")])

    name, source = f"Local {start}", {"tag": LOCAL_TAG, "code": "a"}
    criterion = {"comparisons": [{"incoming": source, "existing": source}], "record_type": BIB}
    with bench.api() as api:
        api.post("/api/match-profiles", json={"name": name, "criteria": [criterion]}).raise_for_status()
        pairing = {"name": name, "match": name, "action": "Update, or else skip"}
        api.post("/api/job-profiles", json=pairing).raise_for_status()
    plain = bench.run(API, importing(write(bench, "local", bibs(large, 0))), created=large)

    first = bench.run(API, importing(write(bench, "local", bibs(SMALL, 1)), profile=name), updated=SMALL)
    stored = Stored.objects.filter(record_type=BIB).count()
    baseline = (all_bibs.seconds or 0) * stored / bench.size
    bench.report(f"Match on {LOCAL_TAG} $a, building the keys", API, stored, first, baseline=baseline)
    for revision, size in enumerate((large // 10, large), 2):
        matched = bench.run(API, importing(write(bench, "local", bibs(size, revision)), profile=name), updated=size)
        bench.report(f"Match on {LOCAL_TAG} $a, update", API, size, matched, baseline=plain.seconds * size / large)
