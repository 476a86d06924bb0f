"""A full OAI-PMH harvest by one client, against the MARCXML export of the same bibs."""

import re
import time
from statistics import median

import httpx

from benchmarks.harness import API, Bench, Post, Ways, benchmark, discard_files
from benchmarks.marc_export import catalogue_of

# How many of the first pages, and of the last, are compared.
PAGES_COMPARED = 10


@benchmark
def oai_harvest(bench: Bench) -> None:
    """The client counts each page's records, and does not parse them, as nothing parses the export's files."""
    with catalogue_of(bench, bench.size), bench.api() as api:
        post = Post("/api/marc-exports", source="all", record_type="bib", format="marcxml")
        export = bench.run(API, Ways(post, post), exported=bench.size)
        discard_files(export.job)
        feed = api.post("/api/oai-feeds", json={"name": "Benchmark"}).raise_for_status().json()
        try:
            with bench.measure() as filling:
                api.get(feed["address"], params={"verb": "Identify"}).raise_for_status()
            bench.report("OAI-PMH, filling a new feed", API, bench.size, filling)
            for work, encoding, target in (("full harvest", "identity", 0.5), ("full harvest, gzip", "gzip", None)):
                with bench.measure() as measured:
                    pages = _harvest(feed["address"], encoding, bench.size)
                bench.report(
                    f"OAI-PMH {work}", API, bench.size, measured, baseline=export.seconds, rate_at_least=target
                )
            first, last = median(pages[:PAGES_COMPARED]), median(pages[-PAGES_COMPARED:])
            bench.report("OAI-PMH, last pages against first", API, bench.size, last, baseline=first, time_at_most=1.1)
        finally:
            api.delete(f"/api/oai-feeds/{feed['id']}").raise_for_status()


def _harvest(address: str, encoding: str, size: int) -> list[float]:
    """The seconds that each page took."""
    seconds, records, arguments = [], 0, {"metadataPrefix": "marc21"}
    with httpx.Client(headers={"Accept-Encoding": encoding}, timeout=None, trust_env=False) as client:
        while arguments:
            start = time.perf_counter()
            body = client.get(address, params={"verb": "ListRecords", **arguments}).raise_for_status().content
            seconds.append(time.perf_counter() - start)
            records += body.count(b"<metadata>")
            token = re.search(rb">([^<\s]+)</resumptionToken>", body[-1000:])
            arguments = {"resumptionToken": token[1].decode()} if token else {}
    if records != size:
        raise RuntimeError(f"The harvest brought {records:,} of {size:,} records.")
    return seconds
