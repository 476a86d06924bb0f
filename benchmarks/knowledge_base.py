"""The knowledge base's pages, the Export manager, many users at once, and the overlap report."""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from statistics import quantiles

import httpx
from django.db import transaction
from django.utils import timezone

from benchmarks import marc_data
from benchmarks.harness import Bench, benchmark
from benchmarks.holdings_data import COMMON_WORD, kbart_rows, large_package, vocabulary
from catalog.keys import BIB
from common import bulk
from common.paging import paginate
from holdings.annotating import tag_holdings
from holdings.columns import KBART_COLUMNS
from holdings.loading import Load, Scope
from holdings.models import Holding, Package
from jobs.models import Job, JobFile, Status

REPEATS = 7
IDLE_SECONDS, BUSY_SECONDS = 0.2, 0.5
USERS = 20
# Each user reads a page for between this many seconds before asking for the next.
READING_SECONDS = (1, 3)
SMALL_PROVIDER = "Benchmark small packages"
# The bibs numbered from here are in no other benchmark's files.
FIRST_BIB = 70_000_000


def _seconds(client: httpx.Client, url: str) -> float:
    start = time.perf_counter()
    client.get(url).raise_for_status()
    return time.perf_counter() - start


def _percentile_95(seconds: list[float]) -> float:
    return quantiles(seconds, n=20, method="inclusive")[-1]


def _report_slowest(bench: Bench, client: httpx.Client, name: str, size: int, urls: list[str]) -> None:
    """Each address is timed by itself, so that quick ones cannot hide a slow one."""
    times = {url: _percentile_95([_seconds(client, url) for _ in range(REPEATS)]) for url in urls}
    for url, seconds in times.items():
        print(f"  {seconds:.3f} s {url[:100]}", file=sys.stderr)
    interface = "API" if urls[0].startswith("/api/") else "page"
    bench.report(f"{name}, 95th percentile", interface, size, max(times.values()), seconds_at_most=IDLE_SECONDS)


def _much_held_title(size: int) -> Holding:
    """Loads a package of ten titles for each 200 of the size. One journal is in a tenth of those packages."""
    if not Package.objects.filter(provider__name=SMALL_PROVIDER).exists():
        rows = list(kbart_rows(size // 20, seed=1))
        journal = next(cells for cells in rows if cells[0].startswith("Journal of"))
        count = max(size // 200, 1)
        placed = [(n % count, cells) for n, cells in enumerate(rows)] + [(n, journal) for n in range(0, count, 10)]
        names = [("", SMALL_PROVIDER, "", f"{word} Collection") for word in vocabulary()[:count]]
        load, key = Load(0), KBART_COLUMNS.index("title_id")
        with transaction.atomic():
            load.stage((line, names[n], cells[key], cells, None) for line, (n, cells) in enumerate(placed))
            load.publish(load.compare(Scope()))
            load.discard()
    first = Package.objects.get(provider__name=SMALL_PROVIDER, name=f"{vocabulary()[0]} Collection")
    return first.holdings.filter(publication_title__startswith="Journal of").order_by("pk")[0]


def _pages(size: int) -> dict[str, list[str]]:
    package, everywhere = large_package(size), _much_held_title(size)
    titles = package.holdings.all()
    deep = f"after={paginate(titles.filter(sort_title__gte='t'), ('sort_title', 'id'), {}, 1).after}"
    holding = titles.filter(sort_title__gte="j").exclude(issn_print="").in_title_order()[0]
    tag_holdings(titles.values_list("pk", flat=True)[:200], add=["Benchmark"])
    here, small, words = package.get_absolute_url(), everywhere.package.get_absolute_url(), vocabulary()
    common = [f"q={COMMON_WORD}", f"q={COMMON_WORD}&{deep}", "q=of", "q=bio", f"q={COMMON_WORD}+of+{words[3]}"]
    rare = [f"q={words[5000]}", "q=xylophone", f"q={holding.issn_print}", "field=subject&q=art"]
    filters = ["field=publisher&q=press", "type=book", "tag=Benchmark", "selected=true", "selected=false"]
    return {
        "Package lists": ["/packages/", "/packages/?q=bio", "/overlap/"],
        "Largest package, first and deep pages": [here, f"{here}?{deep}", f"/package-loads/{package.loads.get().pk}/"],
        "Largest package, common words": [f"{here}?{query}" for query in common],
        "Largest package, rare words and ISSNs": [f"{here}?{query}" for query in rare],
        "Largest package, filters": [f"{here}?{query}" for query in filters],
        "A small package among thousands": [small, f"{small}?{common[0]}", f"{small}?type=book"],
        "All titles": [f"/titles/?{query}" for query in ("", deep, *common, *rare[:3], "selected=false")],
        "A title": [f"/titles/{holding.pk}/", holding.get_absolute_url()],
        "A title in hundreds of packages": [
            f"/titles/{everywhere.pk}/",
            everywhere.get_absolute_url(),
            f"/titles/?q={everywhere.issn_print}",
        ],
        "Overlap of a small package": [
            f"/overlap/?package={each.pk}" for each in (large_package(400), everywhere.package)
        ],
    }


@benchmark
def holdings_pages(bench: Bench) -> None:
    pages = _pages(bench.size)
    with bench.pages() as client:
        for name, urls in pages.items():
            _report_slowest(bench, client, name, bench.size, urls)
    with bench.api() as client:
        _report_slowest(bench, client, "All titles", bench.size, [f"/api/holdings?q={COMMON_WORD}", "/api/holdings"])


@benchmark
def pages_during_import(bench: Bench) -> None:
    """Users ask for any of the pages above and the catalogue's lists, for as long as the import runs."""
    urls = [url for group in _pages(bench.size).values() for url in group]
    urls += ["/", "/jobs/", "/catalog/bibs/", "/catalog/bibs/?q=history", "/catalog/browse/?q=m"]
    records = bench.size // 10
    path = marc_data.file_of(bench, BIB, records, start=FIRST_BIB)
    seconds: list[float] = []

    def browse(client: httpx.Client, chance: random.Random) -> None:
        with client:
            time.sleep(chance.uniform(0, READING_SECONDS[0]))
            while not importing.done():
                seconds.append(_seconds(client, chance.choice(urls)))
                time.sleep(chance.uniform(*READING_SECONDS))

    clients = [bench.pages() for _ in range(USERS)]
    with ThreadPoolExecutor(USERS + 1) as pool:
        importing = pool.submit(bench.command, "import_marc", path)
        list(pool.map(browse, clients, map(random.Random, range(USERS))))
    job = importing.result().job
    assert job
    assert job.counts["created"] == records, job.counts
    name = f"{len(seconds)} mixed pages for {USERS} users during an import of {records:,} bibs, 95th percentile"
    bench.report(name, "page", bench.size, _percentile_95(seconds), seconds_at_most=BUSY_SECONDS)
    bench.command("undo_import", job.pk)


@benchmark
def export_manager(bench: Bench) -> None:
    """A job every half hour, each with a file, and one in fifty failed."""
    count, now, admin = bench.size // 10, timezone.now(), bench.admin
    kinds = ("export_overlap", "tag_titles", "load_kbart")

    def old_job(age: int) -> Job:
        when = now - timedelta(minutes=30 * age)
        return Job(
            kind=kinds[age % len(kinds)],
            description=f"{vocabulary()[age % 5000]} Collection",
            status=Status.SUCCESSFUL if age % 50 else Status.FAILED,
            result={"benchmark": True},
            created_by=admin,
            **dict.fromkeys(("created_at", "started_at", "ended_at"), when),
        )

    for ages in bulk.batched(range(count, 0, -1), 5000):
        jobs = Job.objects.bulk_create(map(old_job, ages))
    old = Job.objects.filter(result__has_key="benchmark")
    JobFile.objects.bulk_create(JobFile(job=job, name="titles.csv", key=str(job.uuid), size=1) for job in jobs[-1000:])
    bulk.execute("ANALYZE jobs_job")
    oldest = old.earliest("pk")
    day, deep = timezone.localdate(oldest.created_at), paginate(old.filter(pk__lt=oldest.pk + 99), ("-id",), {}, 1)
    queries = ["", f"after={deep.after}", f"q={oldest.pk}", "q=xylophone", "status=failed", "type=Tagging"]
    queries += ["user=admin", f"since={day}&until={day}", f"until={day}&status=cancelled"]
    try:
        with bench.pages() as client:
            _report_slowest(bench, client, "Export manager", count, ["/", *(f"/jobs/?{query}" for query in queries)])
    finally:
        JobFile.objects.filter(job__in=old).delete()
        bulk.execute("DELETE FROM jobs_job WHERE result ? 'benchmark'")


@benchmark
def overlap_export(bench: Bench) -> None:
    """Every title of the cancelled package is also in the large one, which is the most work."""
    size = bench.size // 100
    body = {"package": large_package(size).pk, "kept": [large_package(bench.size).pk]}
    with bench.api() as client:
        measured = bench.job(lambda: client.post("/api/overlap/exports", json=body))
    assert measured.job
    assert measured.job.counts["kept"] == size, measured.job.counts
    bench.report("Overlap export", "API", size, measured)
