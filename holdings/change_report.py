"""What loads and syncs added, changed and withdrew, as CSV."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import IO

from django.db.models import QuerySet
from django.utils import timezone

from common.spreadsheet import write_csv
from holdings.models import HoldingChange, PackageLoad

_TITLE = {
    "Provider": "package__provider__name",
    "Package": "package__name",
    "Title": "holding__publication_title",
    "Title Id": "holding__title_id",
    "Print identifier": "holding__print_identifier",
    "Online identifier": "holding__online_identifier",
}


def write_changes(
    out: IO[bytes], changes: QuerySet[HoldingChange], progress: Callable[[int], None] = lambda done: None
) -> int:
    """A row for each title, or for each column that changed in it. Returns the number of rows."""
    return write_csv(out, ("Job", "Date", "Change", *_TITLE, "Column", "Was", "Now"), _rows(changes, progress))


def _rows(changes: QuerySet[HoldingChange], progress: Callable[[int], None]) -> Iterator[tuple[object, ...]]:
    labels, date_of = dict(HoldingChange.Kind.choices), cache(_date_of)
    ordered = changes.order_by("job_id", "package_id", "kind", "holding__sort_title", "holding_id")
    values = ordered.values_list("job_id", "kind", "old", "new", *_TITLE.values())
    for done, (job, kind, old, new, *title) in enumerate(values.iterator()):
        if done % 10_000 == 0:
            progress(done)
        for difference in [(name, was, new[name]) for name, was in (old or {}).items()] or [("", "", "")]:
            yield job, date_of(job), labels[kind], *title, *difference


def _date_of(job_id: int) -> str:
    return f"{timezone.localtime(PackageLoad.objects.filter(job_id=job_id)[0].loaded_at):%Y-%m-%d %H:%M}"
