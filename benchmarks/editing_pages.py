"""The pages of record sets, sources, queries, batch edits and undo, over a catalogue that is all in one set."""

from urllib.parse import urlencode

from benchmarks.harness import Bench, benchmark, checked
from benchmarks.marc_data import file_of, loaded
from benchmarks.pages import Groups, after, report_idle
from catalog.edits.jobs import start_undo
from catalog.keys import BIB
from catalog.models import Record
from common.api import valid
from imports.models import RecordSet
from imports.sources import forms
from imports.sources.models import Arrival, Source, State
from jobs.models import Job

SET = "Benchmark"
SOURCES, ARRIVALS = 200, 50


@benchmark
def editing_pages(bench: Bench) -> None:
    pages = groups(bench)
    bench.settle()
    report_idle(bench, bench.size, pages)
    for source in Source.objects.filter(name__startswith="Listed "):
        forms.delete(source, None)


def groups(bench: Bench) -> Groups:
    first_load, record_set = loaded(bench, BIB), _record_set(bench)
    middle = Record.objects.written_by(first_load.pk).order_by("id")[bench.size // 2]
    deep = after(record_set.supplies.filter(record_id__gte=middle.pk).values("record_id"), "record_id")
    query = f'record_set = "{SET}" and title contains "history"'
    editing = ("edit_marc", "--query", query, "--add", r"=590  \\$aA note.")
    edit = bench.command(*editing, "--dry-run").job
    undo = checked(start_undo(bench.command(*editing).job, bench.admin, dry_run=True))
    source, members = _sources(first_load), record_set.get_absolute_url()
    narrow = ['title contains "zzyzx"', 'title contains "jazz" and title contains "history"', 'status = "deleted"']
    broad = [f'record_set = "{SET}"', f'job = "{first_load.pk}"', 'title contains "the" and not title contains "of"']
    unindexed = ['856$u contains "ezproxy"', 'title contains "jazz" and 650$a contains "history"']
    return {
        "Record sets": ["/imports/sets/", "/api/record-sets", members, f"{members}?{deep}"],
        f"{SOURCES} sources": ["/sources/", "/sources/?standing=failing", "/api/sources", source.get_absolute_url()],
        "Queries that find few": _queries(*narrow),
        "Queries that find most": _queries(*broad),
        "Queries by date": _queries('changed >= "7 days ago"', 'changed < "7 days ago"'),
        "Queries that need a scan": _queries(*unindexed, api=False),
        "Batch edit, its dry run and an undo's preview": [
            f"/batch-edit/?{urlencode({'query': query})}",
            *(f"{job.get_absolute_url()}?{show}" for job in (edit, undo) for show in ("", "show=skipped")),
            f"/edits/{undo.pk}/log/1/",
        ],
        "Home, and a record with its suppliers": ["/", middle.get_absolute_url()],
    }


def _queries(*texts: str, api: bool = True) -> list[str]:
    paths = ["/catalog/bibs/", "/api/bibs"] if api else ["/catalog/bibs/"]
    return [f"{path}?{urlencode({'query': text})}" for path in paths for text in texts]


def _record_set(bench: Bench) -> RecordSet:
    """A set takes over the records that its file has already loaded."""
    if not RecordSet.objects.named(SET).exists():
        bench.command("import_marc", file_of(bench, BIB, bench.size), "--record-set", SET, failed=0)
    return RecordSet.objects.named(SET).get()


def _sources(load: Job) -> Source:
    """Each has a year of weekly files, and is never fetched."""
    for number in range(Source.objects.filter(name__startswith="Listed ").count(), SOURCES):
        given = {"name": f"Listed {number}", "url": f"listed-{number}.mrc", "cron": ""}
        source = valid(forms.SourceForm.with_changes(given | {"profile": "create-or-update"}, None, None)).save()
        files = (Arrival(source=source, name=f"{week}.mrc", state=State.LOADED, job=load) for week in range(ARRIVALS))
        Arrival.objects.bulk_create(files)
    return Source.objects.get(name="Listed 0")
