"""The catalogue's searches, browse and records, the import log, and the review list."""

from urllib.parse import quote_plus

from benchmarks.harness import Bench, benchmark
from benchmarks.marc_data import loaded
from benchmarks.pages import Groups, after, report_idle
from catalog.edits.models import LogEntry
from catalog.keys import AUTHORITY, BIB, LCCN
from catalog.models import Record
from jobs.models import Job


@benchmark
def catalogue_pages(bench: Bench) -> None:
    report_idle(bench, bench.size, groups(bench))


def groups(bench: Bench) -> Groups:
    imports = [loaded(bench, AUTHORITY), loaded(bench, BIB), loaded(bench, AUTHORITY, revision=1)]
    middle = bench.size // 2
    authority, bib = (
        Record.objects.get(id=LogEntry.objects.get(job=job, position=middle).record_id or 0) for job in imports[:2]
    )
    numbers = LCCN.values(authority.parsed()) or [str(authority.uuid)]
    browses = ["q=", "q=m", "q=zzz", "q=m&heading_type=m", "q=united+states&references=none"]
    reviews = ["", "q=m", "show=bare_name", "show=decided"]
    records = [f"records/{each.id}{tab}" for each in (bib, authority) for tab in ("", "/versions")]
    return {
        "Bib search, common words": _search("bibs", "", "the", "of the and", "history", "united states", "the*"),
        "Bib search, rare words": _search("bibs", bib.label[:200], "zzyzx", "jazz economics", "電子", "sympho*"),
        "Authority search, common words": _search("authorities", "", "john", "of", "united states", "mar*"),
        "Authority search, rare words and numbers": _search("authorities", authority.label[:200], "dvorak", *numbers),
        "Search, filters and deep pages": [
            *_lists("bibs", f"after=older-{bib.id}", f"q=the&after=older-{bib.id}", "status=deleted"),
            *_lists("authorities", f"q=john&after=older-{authority.id}", "source_file=lcsh&q=smith"),
            *_lists("authorities", "heading_type=g", "heading_type=f"),
        ],
        "Browse": [f"{path}?{query}" for path in ("/catalog/browse/", "/api/headings") for query in browses],
        "A record and its versions": [url for path in records for url in (f"/catalog/{path}/", f"/api/{path}")],
        "Import log": ["/imports/", *(url for job in imports[1:] for url in _log(job, middle))],
        "Headings to review": [
            f"{path}?{query}" for path in ("/authority-control/", "/api/authority-control/review") for query in reviews
        ],
    }


def _lists(name: str, *queries: str) -> list[str]:
    return [f"{path}?{query}" for path in (f"/catalog/{name}/", f"/api/{name}") for query in queries]


def _search(name: str, *texts: str) -> list[str]:
    return _lists(name, *(f"q={quote_plus(text)}" for text in texts))


def _log(job: Job, position: int) -> list[str]:
    deep = after(LogEntry.objects.filter(job=job, position__gte=position), "position")
    queries = ["", deep, f"show=updated&{deep}", "show=failed", "show=warned"]
    lists = [f"{path}?{query}" for path in (job.get_absolute_url(), f"/api/imports/{job.pk}/log") for query in queries]
    return [*lists, f"/edits/{job.pk}/log/{position}/"]
