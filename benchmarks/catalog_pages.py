"""Search, browse and record pages over the imported bibs and authorities, and loading instances."""

import time
from statistics import quantiles
from uuid import UUID

import httpx
import orjson

from benchmarks import marc_data
from benchmarks.harness import Bench, benchmark
from catalog.keys import AUTHORITY, BIB, LCCN
from catalog.models import Record
from catalog.rules import map_record
from common import bulk

REPEATS = 5
TARGET_SECONDS = 0.2


@benchmark
def catalogue_pages(bench: Bench) -> None:
    for record_type in (AUTHORITY, BIB):
        marc_data.loaded(bench, record_type)
    bulk.execute("ANALYZE")
    bib, authority = (_middle(bench, record_type) for record_type in (BIB, AUTHORITY))
    numbers = LCCN.values(authority.parsed()) or [str(authority.uuid)]
    searches = {
        "Bib search, common words": ("bibs", ["", "the", "of the and", "history", "united states", "the*"]),
        "Bib search, rare words": ("bibs", [bib.label[:200], "zzyzx", "jazz economics", "電子", "sympho*"]),
        "Authority search, common words": ("authorities", ["", "john", "of", "united states", "mar*"]),
        "Authority search, rare words and numbers": ("authorities", [authority.label[:200], "dvorak", *numbers]),
    }
    groups = {
        name: [str(httpx.URL(path, params={"q": text})) for text in texts] for name, (path, texts) in searches.items()
    }
    groups["Search, filters and deep pages"] = [
        f"bibs?after=older-{bib.id}",
        f"bibs?q=the&after=older-{bib.id}",
        "bibs?status=deleted",
        f"authorities?q=john&after=older-{authority.id}",
        *(f"authorities?{each}" for each in ("heading_type=g", "heading_type=f", "source_file=lcsh&q=smith")),
    ]
    lists = {name: [path.replace("?", "/?", 1) for path in paths] for name, paths in groups.items()}
    browses = ["q=", "q=m", "q=zzz", "q=m&heading_type=m", "q=united+states&references=none"]
    groups["Browse"] = [f"headings?{query}" for query in browses]
    lists["Browse"] = [f"browse/?{query}" for query in browses]
    groups["Record and versions"] = [
        f"records/{each.id}{tab}" for each in (bib, authority) for tab in ("", "/versions")
    ]
    lists["Record and versions"] = [f"{path}/" for path in groups["Record and versions"]]
    with bench.pages() as pages, bench.api() as api:
        for name in groups:
            for interface, client, root, paths in (("page", pages, "catalog", lists), ("API", api, "api", groups)):
                seconds = _slow_end(client, [f"/{root}/{path}" for path in paths[name]])
                bench.report(f"{name}, 95th percentile", interface, bench.size, seconds, seconds_at_most=TARGET_SECONDS)


def _middle(bench: Bench, record_type: str) -> Record:
    ids = Record.objects.filter(entry__record_type=record_type).order_by("id").values_list("id", flat=True)
    return Record.objects.get(id=ids[bench.size // 2])


def _slow_end(client: httpx.Client, urls: list[str]) -> float:
    seconds = []
    for url in urls * REPEATS:
        start = time.perf_counter()
        client.get(url).raise_for_status()
        seconds.append(time.perf_counter() - start)
    return quantiles(seconds, n=20, method="inclusive")[-1]


@benchmark
def instance_load(bench: Bench) -> None:
    """Instances for 3% of the size, with the words of real bibs, each continuing the one before."""
    count = max(bench.size * 3 // 100, 1)
    path = bench.folder / "instances.jsonl"
    with path.open("wb") as out:
        for number, record in enumerate(marc_data.records(bench.shared_data, BIB, count), 1):
            texts = {name: [value.text for value in values] for name, values in map_record(record, BIB).items()}
            instance = {
                "id": UUID(int=number),
                "title": texts.get("title", ["Untitled"])[0],
                "contributors": [{"name": name} for name in texts.get("contributors", ())],
                "subjects": texts.get("subjects", []),
                "precedingTitles": [{"precedingInstanceId": UUID(int=number - 1)}],
            }
            out.write(orjson.dumps(instance) + b"\n")
    bench.report("Instance load", "command", count, bench.command("load_instances", path))
