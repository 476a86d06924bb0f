"""What linking adds to a bib import, how fast a heading change reaches its bibs, and the reports."""

import csv
import io
from collections.abc import Iterator

from benchmarks.harness import API, COMMAND, PAGE, Bench, Post, Ways, benchmark, checked, discard_files
from benchmarks.marc_data import loaded, records, write
from benchmarks.pages import report_idle
from catalog.keys import AUTHORITY, BIB
from catalog.linking.headings import HEADING_CODES
from catalog.linking.models import Heading, HeadingChange
from catalog.linking.reports import REPORTS
from catalog.linking.watching import authority_facts
from catalog.marc.record import Record

MOST_BIBS = 100_000
# Far from the numbers of the records that other benchmarks load.
UNLINKED_START, LINKED_START, CHANGED_START = 20_000_000, 30_000_000, 40_000_000
# Indexed for search like any other subject, but never linked.
UNLINKABLE_TAG = "688"


@benchmark
def linking(bench: Bench) -> None:
    _linking(bench, min(bench.size, MOST_BIBS))


@benchmark
def linking_full(bench: Bench) -> None:
    """As many bibs as authorities. Run it apart from `linking`, which cites the same ones."""
    _linking(bench, bench.size)


def _linking(bench: Bench, count: int) -> None:
    """The baseline is the same import with every heading under a tag that is not linked."""
    loaded(bench, AUTHORITY)
    unlinkable = (
        Record(bib.leader, [(UNLINKABLE_TAG if tag in HEADING_CODES else tag, content) for tag, content in bib.fields])
        for bib in _citing_authorities(bench, count, UNLINKED_START)
    )
    without = write(bench, "unlinkable", unlinkable)
    linkable = write(bench, "linkable", _citing_authorities(bench, count, LINKED_START))
    bench.settle()
    baseline = bench.command("import_marc", without, created=count)
    bench.settle()
    resolved = Heading.objects.filter(authority_id__isnull=False)
    resolved_before = resolved.count()
    measured = bench.command("import_marc", linkable, created=count)
    if resolved.count() - resolved_before < count * 0.9:
        raise RuntimeError("The headings did not find their authorities, so this would measure too little.")
    feature = f"Bib import with linking, against {bench.size:,} authorities"
    bench.report(feature, COMMAND, count, measured, baseline=baseline.seconds, time_at_most=1.3)


@benchmark
def heading_change(bench: Bench) -> None:
    """The baseline is a plain update import of the same bibs."""
    count = min(bench.size, MOST_BIBS)

    def bibs(revision: int) -> Iterator[Record]:
        for bib in records(bench.shared_data, BIB, count, start=CHANGED_START, revision=revision):
            yield Record(bib.leader, [*bib.fields, ("650", " 0\x1faBenchmark topic\x1fxHistory.")])

    def authority(heading: str) -> list[Record]:
        fields = [("008", "240115n| anannbabn".ljust(40)), ("010", "  \x1fash1"), ("150", f"  \x1fa{heading}")]
        return [Record("00000nz  a2200000n  4500", fields)]

    bench.command("import_marc", write(bench, "old-heading", authority("Benchmark topic")))
    bench.command("import_marc", write(bench, "with-topic", bibs(0)), created=count)
    baseline = bench.command("import_marc", write(bench, "with-topic-revised", bibs(1)), updated=count)
    measured = bench.command(
        "import_marc", write(bench, "new-heading", authority("Benchmark subject")), corrected=count
    )
    bench.report("Heading change", COMMAND, count, measured, baseline=baseline.seconds, rate_at_least=0.5)
    authority_id = HeadingChange.objects.get(job_id=measured.job.pk).authority_id
    titles = f"/authority-control/authorities/{authority_id}/"
    pages = [f"/catalog/records/{authority_id}/", titles, f"/api{titles}bibs", measured.job.get_absolute_url()]
    report_idle(bench, count, {"An authority in every one of those bibs, and its change": pages})


@benchmark
def authority_reports(bench: Bench) -> None:
    """The baseline is a sorted COPY of as many records' headings or titles as CSV. The reports have no command."""
    for record_type in (AUTHORITY, BIB):
        loaded(bench, record_type)
    for name, kind in REPORTS.items():
        ways = Ways(Post("/authority-control/reports/", report=name), Post(f"/api/authority-control/reports/{name}"))
        measured = {interface: bench.run(interface, ways) for interface in (PAGE, API)}
        [file] = measured[PAGE].job.downloads
        with bench.pages() as browser:
            text = browser.get(file.get_absolute_url()).raise_for_status().text
        size = sum(1 for _ in csv.reader(io.StringIO(text, newline=""))) - 1
        rows = f"SELECT * FROM (SELECT label, uuid FROM catalog_record LIMIT {size}) AS r ORDER BY label"
        baseline = bench.psql(f"COPY ({rows}) TO STDOUT (FORMAT csv)")
        for interface, each in measured.items():
            discard_files(checked(each.job, exported=size))
            bench.report(f"Authority report: {kind.label}", interface, size, each, baseline=baseline)


def _citing_authorities(bench: Bench, count: int, start: int) -> Iterator[Record]:
    """Each bib keeps its real headings, which recur, and gains one that an authority has and no other bib does."""
    bibs = records(bench.shared_data, BIB, count, start=start)
    for bib, authority in zip(bibs, records(bench.shared_data, AUTHORITY, count), strict=True):
        tag, content = authority_facts(authority)[0]
        yield Record(bib.leader, [*bib.fields, (f"6{tag[1:]}", f"{content[0]}0{content[2:]}.")])
