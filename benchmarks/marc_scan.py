"""A scan for a subfield's text, against pymarc looking for the same in a file of the same records."""

import shutil
import time
import unicodedata
from itertools import islice
from urllib.parse import urlencode

import pymarc

from benchmarks.harness import PAGE, Bench, MeasuredJob, Post, Skip, Ways, benchmark
from benchmarks.marc_data import loaded
from benchmarks.marc_export import DISK_BYTES_A_RECORD, catalogue_of
from catalog.keys import BIB
from catalog.models import Record
from catalog.search.models import ScanHits
from exports.marc.fetching import pieces

# pymarc reads this many, spread over the catalogue, and its time is scaled to the whole.
SAMPLE = 30_000
# The tag, the subfield, the text and the target. Few records have the first two texts, and nearly all the last.
SEARCHES = [("856", "u", "http", 10), ("650", "a", "history", 10), ("245", "a", "e", None)]


@benchmark
def marc_scan(bench: Bench) -> None:
    loaded(bench, BIB)
    bench.settle()
    bibs = Record.objects.filter(record_type=BIB, deleted=False, suppressed=False).order_by("id")
    size = bibs.count()
    sample = list(islice(bibs.values_list("id", flat=True).iterator(), 0, None, max(size // SAMPLE, 1) | 1))
    path = bench.folder / "scanned.mrc"
    with path.open("wb") as out:
        out.writelines(piece.data for piece in pieces(sample))
    for tag, code, text, target in SEARCHES:
        start = time.thread_time()
        with path.open("rb") as file:
            expected = {
                record_id
                for record_id, record in zip(sample, pymarc.MARCReader(file), strict=True)
                if _contains(record, tag, code, text)
            }
        baseline = (time.thread_time() - start) * size / len(sample)
        measured = _scan(bench, f'{tag}${code} contains "{text}"', size)
        hits = ScanHits.objects.filter(job=measured.job).values_list("record_ids", flat=True)
        if set(sample).intersection(each for ids in hits for each in ids) != expected:
            raise RuntimeError(f"{measured.job} and pymarc found different records.")
        work = f"Scan for text in {tag}${code}, {measured.job.total / size:.0%} found"
        bench.report(work, PAGE, size, measured, baseline=baseline, rate_at_least=target)
    path.unlink()


@benchmark
def marc_scan_full(bench: Bench) -> None:
    """For its memory: ten times --size, or as many as the disk has room for."""
    size = min(10 * bench.size, shutil.disk_usage(bench.folder).free // DISK_BYTES_A_RECORD)
    if size < bench.size:
        raise Skip("the disk is too full")
    with catalogue_of(bench, size):
        bench.report("Scan for text in 650$a", PAGE, size, _scan(bench, '650$a contains "history"', size))


def _contains(record: pymarc.Record, tag: str, code: str, text: str) -> bool:
    """In NFC, as a query compares, or the e of a decomposed é would count."""
    values = (value for field in record.get_fields(tag) for value in field.get_subfields(code))
    return any(text in unicodedata.normalize("NFC", value).lower() for value in values)


def _scan(bench: Bench, query: str, size: int) -> MeasuredJob:
    page = Post("/searches/scan/", record_type=BIB, search=urlencode({"query": query}))
    return bench.run(PAGE, Ways(page, Post("/api/scans", query=query)), read=size)
