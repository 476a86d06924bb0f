"""The pages of packages and titles, among thousands of packages."""

from benchmarks.harness import Bench, benchmark
from benchmarks.holdings_data import COMMON_WORD, MUCH_HELD, package_of, small_packages, vocabulary
from benchmarks.pages import Groups, after, report_idle
from holdings.annotating import tag_holdings
from holdings.models import Holding


@benchmark
def holdings_pages(bench: Bench) -> None:
    pages = groups(bench)
    bench.settle()
    report_idle(bench, bench.size, pages)


def groups(bench: Bench) -> Groups:
    package, small, words = package_of(bench, bench.size), small_packages(bench, bench.part(200)), vocabulary()
    everywhere = Holding.objects.filter(package__in=small, publication_title=MUCH_HELD).earliest("pk")
    titles = package.holdings.all()
    holding = titles.filter(sort_title__gte="j").exclude(issn_print="").in_title_order()[0]
    tag_holdings(titles.values_list("pk", flat=True)[:200], add=["Benchmark"])
    deep = after(titles.filter(sort_title__gte="t"), "sort_title", "id")
    common = [f"q={COMMON_WORD}", f"q={COMMON_WORD}&{deep}", "q=of", "q=bio", f"q={COMMON_WORD}+of+{words[3]}"]
    rare = [f"q={words[5000]}", "q=xylophone", f"q={holding.issn_print}"]
    filters = ["field=subject&q=art", "field=publisher&q=press", "type=book", "tag=Benchmark"]
    filters += ["selected=true", "selected=false"]
    load = package.loads.get().pk

    def titles_in(pk: int, *queries: str) -> list[str]:
        return [f"{path}?{query}" for path in (f"/packages/{pk}/", f"/api/packages/{pk}/holdings") for query in queries]

    def title(each: Holding) -> list[str]:
        return [f"/titles/{each.pk}/", each.get_absolute_url(), f"/api/holdings/{each.pk}/same-title"]

    return {
        "Package lists": ["/packages/", "/packages/?q=bio", "/overlap/", "/kbart/", "/api/packages?q=bio"],
        "Largest package, first and deep pages": titles_in(package.pk, "", deep),
        "Largest package, common words": titles_in(package.pk, *common),
        "Largest package, rare words and ISSNs": titles_in(package.pk, *rare),
        "Largest package, filters": titles_in(package.pk, *filters),
        "Largest package, history": [
            f"/packages/{package.pk}/history/",
            f"/package-loads/{load}/",
            f"/api/package-loads/{load}/changes",
        ],
        f"One of {len(small):,} small packages": titles_in(everywhere.package_id, "", common[0], "type=book"),
        "All titles": [
            *(f"/titles/?{query}" for query in ("", deep, *common, *rare, "selected=false")),
            *(f"/api/holdings?{query}" for query in ("", common[0], rare[0])),
        ],
        "A title": title(holding),
        f"A title in {len(small) // 10:,} packages": [*title(everywhere), f"/titles/?q={everywhere.issn_print}"],
        "Overlap of a small package": [
            f"{path}?package={pk}"
            for path in ("/overlap/", "/api/overlap")
            for pk in (package_of(bench, 400).pk, everywhere.package_id)
        ],
    }
