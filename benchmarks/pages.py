"""Timing pages and the API's reads."""

import sys
import time
from statistics import quantiles
from typing import Any

import httpx
from django.db.models import QuerySet

from benchmarks.harness import API, PAGE, Bench
from common.paging import paginate

REPEATS = 7
IDLE_SECONDS = 0.2

# The addresses of each kind of page, and of the API operations that give the same.
Groups = dict[str, list[str]]


def is_api(url: str) -> bool:
    return url.startswith("/api/")


def seconds_for(client: httpx.Client, url: str) -> float:
    start = time.perf_counter()
    client.get(url).raise_for_status()
    return time.perf_counter() - start


def percentile_95(seconds: list[float]) -> float:
    return quantiles(seconds, n=20, method="inclusive")[-1]


def after(rows: QuerySet[Any], *order: str) -> str:
    """The query string of the page that follows the first of these rows."""
    return f"after={paginate(rows, order, {}, 1).after}"


def report_idle(bench: Bench, size: int, groups: Groups) -> None:
    """A row gives its slowest address, so that quick ones cannot hide it. The first, cold request counts too."""
    with bench.pages() as pages, bench.api() as api:
        for name, urls in groups.items():
            for interface, client in ((PAGE, pages), (API, api)):
                if chosen := [url for url in urls if is_api(url) == (interface == API)]:
                    with bench.attempt(name):
                        seconds = max(_time(client, url) for url in chosen)
                        bench.report(f"{name}, 95th percentile", interface, size, seconds, seconds_at_most=IDLE_SECONDS)


def _time(client: httpx.Client, url: str) -> float:
    seconds = [seconds_for(client, url) for _ in range(REPEATS)]
    if percentile_95(seconds) > IDLE_SECONDS:
        print(f"  {url[:100]} took {', '.join(f'{each:.2f}' for each in seconds)} s.", file=sys.stderr)
    return percentile_95(seconds)
