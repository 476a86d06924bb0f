"""What people wait for while large jobs run."""

import random
import time
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import mean

import httpx

from benchmarks import catalog_pages, holdings_pages, job_pages
from benchmarks.harness import PAGE, SMALL, Bench, Post, benchmark, checked, discard_files
from benchmarks.marc_data import file_of, importing, loaded, unseen
from benchmarks.package_export import annotated_package, click_to_file
from benchmarks.pages import is_api, percentile_95, seconds_for
from catalog.keys import BIB
from jobs.models import ACTIVE, Job

USERS = 20
# Each user reads a page for between this many seconds before asking for the next.
READING_SECONDS = (1, 3)


@benchmark
def pages_during_import(bench: Bench) -> None:
    """Users ask for any of the pages that are timed on an idle server, for as long as the import runs."""
    groups = holdings_pages.groups(bench) | catalog_pages.groups(bench) | job_pages.groups(bench, bench.part(10))
    urls = [url for group in groups.values() for url in group if not is_api(url)]
    size, clients = bench.part(10), [bench.pages() for _ in range(USERS)]
    path = file_of(bench, BIB, size, start=unseen())
    seconds: list[float] = []

    def browse(client: httpx.Client, chance: random.Random) -> None:
        with client:
            # They arrive at the rate at which they go on. Each asks at least once, however short the import.
            time.sleep(chance.uniform(0, mean(READING_SECONDS)))
            while True:
                seconds.append(seconds_for(client, chance.choice(urls)))
                if wait([ended], chance.uniform(*READING_SECONDS)).done:
                    return

    with bench.api() as api, bench.measure() as measured, ThreadPoolExecutor(USERS + 1) as pool:
        ended = pool.submit(checked, bench.submit(api, importing(path).api), created=size)
        list(pool.map(browse, clients, map(random.Random, range(USERS))))
    ended.result()
    measured.seconds = percentile_95(seconds)
    work = f"{len(seconds)} mixed pages for {USERS} users during an import of {size:,} bibs, 95th percentile"
    bench.report(work, PAGE, bench.size, measured, seconds_at_most=0.5)


@benchmark
def export_during_large_jobs(bench: Bench) -> None:
    """One small export follows another during an import, while all bibs are exported again and again."""
    loaded(bench, BIB)
    package, size = annotated_package(bench, SMALL), bench.part(20)
    path = file_of(bench, BIB, size, start=unseen())
    export_all = Post("/api/marc-exports", source="all", record_type=BIB)
    seconds: list[float] = []
    with bench.api() as api, bench.pages() as browser, bench.measure() as measured:
        large_import, large_export = bench.submit(api, importing(path).api), None
        while not seconds or _is_active(large_import):
            if large_export and not _is_active(large_export):
                _finish(bench, large_export)
                large_export = None
            large_export = large_export or bench.submit(api, export_all)
            seconds.append(click_to_file(bench, browser, package))
            time.sleep(READING_SECONDS[0])
    checked(large_import, created=size)
    assert large_export
    _finish(bench, large_export)
    measured.seconds = max(seconds)
    work = f"Export, click to file, during a large import and a large MARC export, slowest of {len(seconds)}"
    bench.report(work, PAGE, SMALL, measured, seconds_at_most=3)


def _is_active(job: Job) -> bool:
    return Job.objects.filter(pk=job.pk, status__in=ACTIVE).exists()


def _finish(bench: Bench, export: Job) -> None:
    discard_files(checked(export))
    if export.counts["exported"] < bench.size:
        raise RuntimeError(f"{export} exported too few bibs: {export.counts}.")
