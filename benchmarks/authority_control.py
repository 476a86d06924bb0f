"""What linking adds to a bib import, and how fast a heading change reaches its bibs. The records are synthetic."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

from benchmarks import marc_data
from benchmarks.harness import Bench, benchmark
from catalog.keys import AUTHORITY, BIB
from catalog.linking.headings import HEADING_CODES
from catalog.linking.models import Heading, HeadingChange
from catalog.linking.watching import authority_facts
from catalog.marc import stored
from catalog.marc.record import Record

MOST_BIBS = 100_000
# Far from the numbers of the records that other benchmarks load.
UNLINKED_START, LINKED_START, CHANGED_START = 20_000_000, 30_000_000, 40_000_000
# Indexed for search like any other subject, but never linked.
UNLINKABLE_TAG = "688"


@benchmark
def linking(bench: Bench) -> None:
    """The baseline is the same import with every heading under a tag that is not linked."""
    marc_data.loaded(bench, AUTHORITY)
    count = min(bench.size, MOST_BIBS)
    unlinkable = (
        Record(bib.leader, [(UNLINKABLE_TAG if tag in HEADING_CODES else tag, content) for tag, content in bib.fields])
        for bib in _citing_authorities(bench, count, UNLINKED_START)
    )
    without = _write(bench, "unlinkable", unlinkable)
    linkable = _write(bench, "linkable", _citing_authorities(bench, count, LINKED_START))
    baseline = bench.command("import_marc", without)
    resolved = Heading.objects.filter(authority_id__isnull=False)
    resolved_before = resolved.count()
    measured = bench.command("import_marc", linkable)
    if not (
        baseline.job and measured.job and baseline.job.counts["created"] == measured.job.counts["created"] == count
    ):
        raise RuntimeError("Not every bib was created.")
    if resolved.count() - resolved_before < count * 0.9:
        raise RuntimeError("The headings did not find their authorities, so this would measure too little.")
    feature = f"Bib import with linking, against {bench.size:,} authorities"
    bench.report(feature, "command", count, measured, baseline=baseline.seconds, time_at_most=1.3)


@benchmark
def heading_change(bench: Bench) -> None:
    """The baseline is a plain update import of the same bibs."""
    count = min(bench.size, MOST_BIBS)

    def bibs(revision: int) -> Iterator[Record]:
        for bib in marc_data.records(bench.shared_data, BIB, count, start=CHANGED_START, revision=revision):
            yield Record(bib.leader, [*bib.fields, ("650", " 0\x1faBenchmark topic\x1fxHistory.")])

    def authority(heading: str) -> list[Record]:
        fields = [("008", "240115n| anannbabn".ljust(40)), ("010", "  \x1fash1"), ("150", f"  \x1fa{heading}")]
        return [Record("00000nz  a2200000n  4500", fields)]

    bench.command("import_marc", _write(bench, "old-heading", authority("Benchmark topic")))
    bench.command("import_marc", _write(bench, "with-topic", bibs(0)))
    baseline = bench.command("import_marc", _write(bench, "with-topic-revised", bibs(1)))
    measured = bench.command("import_marc", _write(bench, "new-heading", authority("Benchmark subject")))
    if not (
        baseline.job and measured.job and baseline.job.counts["updated"] == measured.job.result["corrected"] == count
    ):
        raise RuntimeError("Not every bib was updated and then corrected.")
    bench.report("Heading change", "command", count, measured, baseline=baseline.seconds, rate_at_least=0.5)
    authority_id = HeadingChange.objects.get(job_id=measured.job.pk).authority_id
    _time_pages(bench, count, f"/catalog/records/{authority_id}/", f"/authority-control/authorities/{authority_id}/")


def _time_pages(bench: Bench, count: int, *of_authority: str) -> None:
    """The slowest of the review list and the pages of an authority that every one of those bibs links to."""
    review = ("/authority-control/", "/authority-control/?q=m", "/authority-control/?show=bare_name")
    with bench.pages() as client:
        seconds = [
            median(client.get(path).raise_for_status().elapsed.total_seconds() for _ in range(5))
            for path in (*review, *of_authority)
        ]
    bench.report("Authority control, slowest page", "page", count, max(seconds), seconds_at_most=0.2)


def _citing_authorities(bench: Bench, count: int, start: int) -> Iterator[Record]:
    """Each bib keeps its real headings, which recur, and gains one that an authority has and no other bib does."""
    bibs = marc_data.records(bench.shared_data, BIB, count, start=start)
    for bib, authority in zip(bibs, marc_data.records(bench.shared_data, AUTHORITY, count), strict=True):
        tag, content = authority_facts(authority)[0]
        yield Record(bib.leader, [*bib.fields, (f"6{tag[1:]}", f"{content[0]}0{content[2:]}.")])


def _write(bench: Bench, name: str, records: Iterable[Record]) -> Path:
    path = bench.folder / f"{name}.mrc"
    with path.open("wb") as out:
        out.writelines(map(stored.encode, records))
    return path
