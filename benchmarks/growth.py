"""A catalogue with all of LC's names, and a week's changes there and in one a tenth the size."""

import random
import sys
from pathlib import Path
from statistics import median

from django.template.defaultfilters import filesizeformat

from benchmarks.harness import COMMAND, Bench, Measured, MeasuredJob, Skip, benchmark
from benchmarks.marc_data import copies, file_of, records, write
from catalog.keys import AUTHORITY, BIB
from catalog.marc import stored
from catalog.marc.record import Field, Record
from catalog.models import Record as Stored
from catalog.store.preparation import as_deleted
from common import bulk
from jobs import storage
from jobs.models import Upload
from kbapp import space

AUTHORITIES_A_BIB = 10
WEEKS = 3
# A week's file, for each thousand bibs of the full catalogue: 31,500 records at a million.
NEW, REVISED, RENAMED, DELETED = 10, 20, 1, 0.5
_NEW_START = 60_000_000


@benchmark
def growth(bench: Bench) -> None:
    """`--size` bibs and ten times as many authorities, loaded in ten parts. It needs an empty catalogue."""
    if Stored.objects.exists():
        raise Skip("it needs an empty catalogue, so run it alone")
    library = _Library(bench)
    library.grow_to(1)
    small = library.time_weeks()
    library.report("Weekly authority update", small)
    library.grow_to(10)
    for record_type, plural in ((AUTHORITY, "authorities"), (BIB, "bibs, each linked to one of them")):
        loads = library.loads[record_type]
        total = Measured(sum(each.seconds for each in loads), max(each.peak_mb for each in loads))
        bench.report(f"First load of {plural}", COMMAND, sum(each.job.total for each in loads), total)
    _print_space()
    large = library.time_weeks()
    library.report("Weekly authority update, against a tenth the size", large, baseline=small.seconds, time_at_most=1.5)


class _Library:
    """Bib n cites authority 10n, so a week's changes reach as many bibs at any size."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.bibs = self.authorities = self.weeks = 0
        self.loads: dict[str, list[MeasuredJob]] = {AUTHORITY: [], BIB: []}
        self.touched: set[int] = set()
        self.counts = [max(int(bench.size * share / 1000), 1) for share in (NEW, REVISED, RENAMED, DELETED)]

    def grow_to(self, tenths: int) -> None:
        bench, size = self.bench, self.bench.size
        while self.authorities < tenths * size:
            path = file_of(bench, AUTHORITY, size, start=self.authorities)
            self.loads[AUTHORITY].append(loaded := self._import(path, created=size))
            self.authorities += size
            _say(f"{self.authorities:,} authorities: the last {size:,} took {loaded.seconds:.1f} s.")
        count = self.authorities // AUTHORITIES_A_BIB - self.bibs
        self.loads[BIB].append(loaded := self._import(self._citing(count), created=count))
        self.bibs += count
        _say(f"{self.bibs:,} bibs: the last {count:,} took {loaded.seconds:.1f} s.")

    def time_weeks(self) -> Measured:
        """The median of a few. Each follows a checkpoint, as a week would, and so writes each page whole to the WAL."""
        self.bench.settle()
        new, revised, renamed, deleted = self.counts
        runs = []
        for _ in range(WEEKS):
            path = write(self.bench, "week", self._week())
            runs.append(run := self._import(path, created=new, updated=revised + renamed, deleted=deleted))
            _say(f"Week {self.weeks}: {run.seconds:.2f} s, {run.job.result.get('corrected', 0):,} bibs corrected.")
        if not any(each.job.result.get("corrected") for each in runs):
            raise RuntimeError("No change of heading reached a bib, so this would measure too little.")
        return Measured(median(each.seconds for each in runs), max(each.peak_mb for each in runs))

    def report(self, work: str, measured: Measured, **against: float) -> None:
        where = f"{work}, in {self.authorities:,} authorities and {self.bibs:,} bibs"
        self.bench.report(where, COMMAND, sum(self.counts), measured, **against)

    def _import(self, path: Path, **expected: int) -> MeasuredJob:
        """The file and its upload are then removed, or they would take half as much disk again."""
        measured = self.bench.command("import_marc", path, **expected)
        path.unlink()
        storage.remove(Upload.objects.get(pk=measured.job.params["upload"]).key)
        return measured

    def _authority(self, number: int, revision: int = 0) -> Record:
        return next(records(self.bench.shared_data, AUTHORITY, 1, start=number, revision=revision))

    def _citing(self, count: int) -> Path:
        """A file of the next bibs."""
        first, end, step = self.bibs, self.bibs + count, AUTHORITIES_A_BIB
        bibs = copies(self.bench.shared_data, BIB, range(first, end))
        cited = copies(self.bench.shared_data, AUTHORITY, range(first * step, end * step, step))
        with (path := self.bench.folder / "citing.mrc").open("wb") as out:
            for bib, authority in zip(bibs, cited, strict=True):
                tag, heading = _heading(stored.decode(authority))
                out.write(_with_field(bib, f"6{tag[1:]}", f"{heading[0]}0{heading[2:]}."))
        return path

    def _week(self) -> list[Record]:
        """Its records are from all over the catalogue, in no order. A third of its changes of heading are in use."""
        new, revised, renamed, deleted = self.counts
        pick = random.Random(self.weeks)

        def untouched(every: int = 1) -> Record:
            while (number := pick.randrange(0, self.authorities, every)) in self.touched:
                pass
            self.touched.add(number)
            return self._authority(number, revision=1)

        week = [*records(self.bench.shared_data, AUTHORITY, new, start=_NEW_START + self.weeks * new)]
        week += (untouched() for _ in range(revised))
        week += (_renamed(untouched(1 if number % 4 else AUTHORITIES_A_BIB)) for number in range(renamed))
        week += (as_deleted(untouched()) for _ in range(deleted))
        pick.shuffle(week)
        self.weeks += 1
        return week


def _with_field(data: bytes, tag: str, content: str) -> bytes:
    """Spliced in, since decoding and encoding a million bibs would add most of a minute."""
    base, field = int(data[12:17]), content.encode() + stored.FIELD_END
    entry = f"{tag}{len(field):04}{len(data) - base - 1:05}".encode()
    leader = stored.standard_leader(stored.leader_of(data), len(data) + len(entry) + len(field), base + len(entry))
    return leader.encode() + data[len(leader) : base - 1] + entry + data[base - 1 : -1] + field + stored.RECORD_END


def _heading(authority: Record) -> Field:
    return next(field for field in authority.fields if field[0][0] == "1")


def _renamed(authority: Record) -> Record:
    """The old heading becomes a reference, as at LC."""
    tag, old = heading = _heading(authority)
    fields = [(tag, old.replace("\x1fa", "\x1faNew ", 1)) if each == heading else each for each in authority.fields]
    return Record(authority.leader, [*fields, (f"4{tag[1:]}", old)])


def _print_space() -> None:
    [(total,)] = bulk.fetch("SELECT pg_database_size(current_database())")
    uses = ", ".join(f"{each.name} {filesizeformat(each.size)}" for each in space.in_database(total))
    _say(f"The database takes {filesizeformat(total)}: {uses}.")


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
