"""Reading a job's log: its filters, pages and diffs."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet

from catalog.diffs import FieldChange, diff_records
from catalog.edits.compacting import EXPIRING
from catalog.edits.models import Edit, LogEntry, Outcome
from catalog.marc import stored
from catalog.marc.record import Record
from catalog.sql import NUMBERS, numbers
from catalog.store import lookups
from common.bulk import execute, fetch
from common.errors import InputError
from common.paging import PAGE_SIZE, Page, Total, paginate
from jobs.models import Job

CHUNK_SIZE = 500


class Filter(NamedTuple):
    label: str
    condition: Q
    # Whether its entries all keep the record as it came.
    has_originals: bool = False


_KEPT = (Outcome.SKIPPED, Outcome.AMBIGUOUS, Outcome.FAILED)
# A job counts each of these under the same name, among its counts or in its result.
FILTERS = {
    **{each.value: Filter(each.label, Q(outcome=each.value), each in _KEPT) for each in Outcome},
    "unmatched": Filter("Not matched", Q(unmatched=True), has_originals=True),
    "warned": Filter("With warnings", ~Q(warnings=""), has_originals=True),
}


@dataclass
class Row:
    """A log entry with what it changed."""

    entry: LogEntry
    before: Record | None = None
    after: Record | None = None
    # These two are for pages; see `EditingJob.annotate`.
    protected_tags: Sequence[str] = ()
    excerpt: str = ""

    @cached_property
    def changes(self) -> list[FieldChange]:
        return diff_records(self.before, self.after) if self.before and self.after else []

    @property
    def position(self) -> int | None:
        """None for a bib that only authority control reached."""
        return None if self.entry.outcome in (Outcome.CORRECTED, Outcome.NOT_CORRECTED) else self.entry.position


class Kept(NamedTuple):
    """How much of a job's log is left."""

    # Why none of it is, if so.
    why_gone: str = ""
    pruned_by: int | None = None
    # The filters whose entries have expired.
    expired: Collection[str] = ()


def kept_of(job: Job) -> Kept:
    if not job.expired_at:
        return Kept()
    if job.params.get("dry_run"):
        return Kept("This dry run’s log has expired, and only its counts are kept.")
    edit = Edit.objects.filter(job=job).first()
    if edit and edit.pruned_by:
        return Kept("This job’s log has been pruned, and only its counts are kept.", edit.pruned_by)
    return Kept(expired=(*EXPIRING, "unmatched") if edit and edit.nature == Edit.Nature.CHANGE else ())


def _log_of(job: Job) -> QuerySet[LogEntry]:
    if why_gone := kept_of(job).why_gone:
        raise InputError(why_gone)
    return LogEntry.objects.filter(job=job)


def entries_of(job: Job, show: str = "") -> QuerySet[LogEntry]:
    if show and show not in FILTERS:
        raise InputError(f"The log can be filtered by one of these: {', '.join(FILTERS)}.")
    return _log_of(job).filter(FILTERS[show].condition if show else Q()).defer("original")


def entry_at(job: Job, position: int) -> LogEntry | None:
    """Queried as an ordered range, which forces the planner to use the primary key."""
    with _planned_by_index():
        entry = _log_of(job).filter(position__gte=position).order_by("position").first()
    return entry if entry and entry.position == position else None


def count_of(job: Job, show: str = "") -> int:
    counts = job.counts | job.result
    return int(counts.get(show, 0) if show else sum(counts.get(outcome, 0) for outcome in Outcome.values))


def _counts_left(job: Job, kept: Kept, unlogged: Collection[str] = ()) -> dict[str, int]:
    """By filter, with the whole under "", the entries that the log still has."""
    counts = {name: count_of(job, name) for name in FILTERS if name not in (*unlogged, *kept.expired)}
    if kept.expired and counts["warned"]:
        counts["warned"] = entries_of(job, "warned").count()
    return counts | {"": sum(counts.get(outcome, 0) for outcome in Outcome.values)}


def rows_of(job: Job, entries: Sequence[LogEntry], *, with_created: bool = False) -> list[Row]:
    """Fetch the versions that the entries name. A created record has nothing to be compared with."""
    written = [e for e in entries if e.new_version and (e.old_version or with_created)]
    wanted = [(e.record_id or 0, version) for e in written for version in (e.old_version, e.new_version) if version]
    found: dict[Any, bytes] = lookups.version_contents(wanted)
    if job.params.get("dry_run"):
        # The catalogue may since have gained a real version with the number of a dry run's.
        for entry in written:
            found.pop((entry.record_id, entry.new_version), None)
        found |= _dry_run_versions(job, wanted)

    def version(entry: LogEntry, number: int | None) -> Record | None:
        data = found.get((entry.record_id, number))
        return stored.decode(data) if data else None

    return [Row(entry, version(entry, entry.old_version), version(entry, entry.new_version)) for entry in entries]


def _dry_run_versions(job: Job, wanted: list[tuple[int, int]]) -> dict[tuple[int, int], bytes]:
    statement = f"""
        SELECT wanted.id, wanted.version, marc FROM unnest({NUMBERS}, {NUMBERS}) AS wanted (id, version), LATERAL (
            SELECT marc FROM imports_draft WHERE job_id = %s AND record_id = wanted.id AND version = wanted.version
            LIMIT 1
        ) AS kept
    """
    ids, versions = numbers(pair[0] for pair in wanted), numbers(pair[1] for pair in wanted)
    rows = fetch(statement, [ids, versions, job.pk], indexed=True)
    return {(record_id, version): marc for record_id, version, marc in rows}


def page_of(job: Job, show: str, query: Mapping[str, Any], size: int = PAGE_SIZE) -> Page[LogEntry]:
    with _planned_by_index():
        page = paginate(entries_of(job, show), ["position"], query, size)
    page.counter = lambda: Total(_counts_left(job, kept_of(job)).get(show, 0))
    return page


def log_page(job: Job, query: Mapping[str, Any], unlogged: Collection[str]) -> dict[str, Any]:
    if (kept := kept_of(job)).why_gone:
        return {"kept": kept, "rows": []}
    show, counts = query.get("show", ""), _counts_left(job, kept, unlogged)
    page = page_of(job, show, query)
    page.counter = lambda: Total(counts.get(show, 0))
    return {
        "kept": kept,
        "expired": sum(count_of(job, outcome) for outcome in EXPIRING if outcome in kept.expired),
        "page": page,
        "rows": rows_of(job, page.rows),
        "show": show,
        "logged": counts[""],
        "tabs": [(name, each, counts[name]) for name, each in FILTERS.items() if counts.get(name)],
    }


@contextmanager
def _planned_by_index() -> Iterator[None]:
    """Statistics know nothing of a job that has just ended, and the planner would sort its whole log."""
    with transaction.atomic():
        execute("SET LOCAL enable_sort = off; SET LOCAL jit = off")
        yield


def chunks(entries: QuerySet[LogEntry]) -> Iterator[list[LogEntry]]:
    position = 0
    while True:
        with _planned_by_index():
            chunk = list(entries.filter(position__gt=position).order_by("position")[:CHUNK_SIZE])
        if not chunk:
            return
        yield chunk
        position = chunk[-1].position
