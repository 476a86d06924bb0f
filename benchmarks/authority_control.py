"""What linking adds to a bib import, how fast a heading change reaches its bibs, and the reports."""

import csv
import io
import re
from collections.abc import Iterator
from functools import cache, partial
from statistics import fmean

from benchmarks.harness import API, COMMAND, PAGE, Bench, Measured, Post, Ways, benchmark, checked, discard_files
from benchmarks.marc_data import file_of, loaded, records, unseen, write
from benchmarks.pages import report_idle
from catalog.keys import AUTHORITY, BIB
from catalog.linking.headings import HEADING_CODES
from catalog.linking.links.facts import authority_facts
from catalog.linking.models import Heading, HeadingChange
from catalog.linking.review.reports import REPORTS
from catalog.marc.record import Record

MOST_BIBS, ROUNDS = 100_000, 4
# Far from the numbers of the records that other benchmarks load.
UNLINKED_START, LINKED_START, CHANGED_START = 20_000_000, 30_000_000, 40_000_000
# Indexed for search like any other subject, but never linked.
UNLINKABLE_TAG = "688"


@benchmark
def linking(bench: Bench) -> None:
    _linking(bench, min(bench.size // ROUNDS, MOST_BIBS), ROUNDS)


@benchmark
def linking_full(bench: Bench) -> None:
    """As many linked bibs as authorities, in two rounds. Run it apart from `linking`, which cites the same ones."""
    _linking(bench, bench.size // 2, 2)


def _linking(bench: Bench, count: int, rounds: int) -> None:
    """The baseline is the same import with every heading under a tag that is not linked.

    Each import is slower for those before it, so the two take turns at going first. The times are the means.
    """
    loaded(bench, AUTHORITY)
    # A catalogue's first bibs load faster, which would favour whichever side went first.
    bench.command("import_marc", file_of(bench, BIB, 1, start=unseen()))
    resolved = Heading.objects.filter(authority_id__isnull=False)
    resolved_before = resolved.count()
    runs: dict[bool, list[Measured]] = {False: [], True: []}
    for number in range(rounds):
        for is_linkable in (True, False) if number % 2 else (False, True):
            path = write(bench, "citing", _citing_authorities(bench, count, number, is_linkable))
            bench.settle()
            runs[is_linkable].append(bench.command("import_marc", path, created=count))
    if resolved.count() - resolved_before < count * rounds * 0.9:
        raise RuntimeError("The headings did not find their authorities, so this would measure too little.")
    measured = Measured(fmean(each.seconds for each in runs[True]), max(each.peak_mb for each in runs[True]))
    feature = f"Bib import with linking, against {bench.size:,} authorities"
    baseline = fmean(each.seconds for each in runs[False])
    bench.report(feature, COMMAND, count, measured, baseline=baseline)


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
    bench.report("Heading change", COMMAND, count, measured, baseline=baseline.seconds)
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


def _citing_authorities(bench: Bench, count: int, round_number: int, is_linkable: bool) -> Iterator[Record]:
    """Each bib keeps its real headings, which recur, and gains one that an authority has and no other bib does.

    A numeral makes the real ones as new to the catalogue in a later round as they were in the first.
    """
    start = round_number * count
    bibs = records(bench.shared_data, BIB, count, start=start + (LINKED_START if is_linkable else UNLINKED_START))
    numbered = cache(partial(re.compile("\x1fa[^ \x1f]+").sub, rf"\g<0> {round_number}" if round_number else r"\g<0>"))
    for bib, authority in zip(bibs, records(bench.shared_data, AUTHORITY, count, start=start), strict=True):
        cited_tag, cited = authority_facts(authority)[0]
        fields = [(tag, numbered(text) if tag in HEADING_CODES else text) for tag, text in bib.fields]
        fields.append((f"6{cited_tag[1:]}", f"{cited[0]}0{cited[2:]}."))
        if not is_linkable:
            fields = [(UNLINKABLE_TAG if tag in HEADING_CODES else tag, text) for tag, text in fields]
        yield Record(bib.leader, fields)
