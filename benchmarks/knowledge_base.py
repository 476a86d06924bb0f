"""The knowledge base's pages over a large package, and the overlap report."""

import statistics
import time

import httpx

from benchmarks.harness import Bench, Measured, benchmark
from benchmarks.holdings_data import COMMON_WORD, large_package, vocabulary
from common.paging import paginate
from holdings.annotating import tag_holdings

REQUESTS = 20
PAGE_SECONDS = 0.2


def _percentile_95(bench: Bench, client: httpx.Client, url: str) -> Measured:
    client.get(url).raise_for_status()
    times = []
    with bench.measure() as measured:
        for _ in range(REQUESTS):
            start = time.perf_counter()
            client.get(url).raise_for_status()
            times.append(time.perf_counter() - start)
    measured.seconds = statistics.quantiles(times, n=20, method="inclusive")[-1]
    return measured


@benchmark
def holdings_pages(bench: Bench) -> None:
    package, small = large_package(bench.size), large_package(400)
    titles = package.holdings.all()
    deep = paginate(titles.filter(sort_title__gte="t"), ("sort_title", "id"), {}, 1)
    holding = titles.filter(sort_title__gte="j").exclude(issn_print="").in_title_order()[0]
    tag_holdings(titles.values_list("pk", flat=True)[:200], add=["Benchmark"])
    here, rare_word = package.get_absolute_url(), vocabulary()[5000]
    pages = {
        "Package list": "/packages/",
        "Package page": here,
        "Package page, deep": f"{here}?after={deep.after}",
        "Title search, common word": f"{here}?q={COMMON_WORD}",
        "Title search, common word, deep": f"{here}?q={COMMON_WORD}&after={deep.after}",
        "Title search, several words": f"{here}?q={COMMON_WORD}+of+{vocabulary()[3]}",
        "Title search, rare word": f"{here}?q={rare_word}",
        "Title search, no match": f"{here}?q=xylophone",
        "Title search, publisher": f"{here}?field=publisher&q=press",
        "Title search, publication type": f"{here}?type=book",
        "Title search, tag": f"{here}?tag=Benchmark",
        "Title search, selected": f"{here}?selected=true",
        "Title search, not selected": f"{here}?selected=false",
        "All titles": "/titles/",
        "All titles, common word": f"/titles/?q={COMMON_WORD}",
        "All titles, ISSN": f"/titles/?q={holding.issn_print}",
        "Title page": f"/titles/{holding.pk}/",
        "Title in a package": holding.get_absolute_url(),
        "Changes of a load": f"/package-loads/{package.loads.earliest('pk').pk}/",
        "Overlap of 400 titles": f"/overlap/?package={small.pk}",
    }
    with bench.pages() as client:
        for feature, url in pages.items():
            bench.report(feature, "page", bench.size, _percentile_95(bench, client, url), seconds_at_most=PAGE_SECONDS)
    with bench.api() as client:
        measured = _percentile_95(bench, client, f"/api/holdings?q={COMMON_WORD}")
        bench.report("All titles, common word", "API", bench.size, measured, seconds_at_most=PAGE_SECONDS)


@benchmark
def overlap_export(bench: Bench) -> None:
    """Every title of the cancelled package is also in the large one, which is the most work."""
    size = bench.size // 20
    body = {"package": large_package(size).pk, "kept": [large_package(bench.size).pk]}
    with bench.api() as client:
        measured = bench.job(lambda: client.post("/api/overlap/exports", json=body))
    assert measured.job
    assert measured.job.counts["kept"] == size, measured.job.counts
    bench.report("Overlap export", "API", size, measured)
