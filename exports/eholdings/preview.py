"""What an export would write, before it is started."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from django.utils import timezone

from exports.eholdings.formats import FORMATS
from exports.eholdings.jobs import count_rows, has_titles
from exports.eholdings.selection import Selection

PREVIEW_ROWS = 5


@dataclass
class Preview:
    count: int
    # What is counted: "title" or "package".
    unit: str
    headings: list[str]
    rows: list[list[str]]
    # Titles that the search finds, but that readers do not get.
    left_out: int = 0


def preview_of(selection: Selection) -> Preview:
    """The first rows of the titles or, where none go out, of the packages."""
    chosen = FORMATS[selection.format]
    files = [tables[-1] for tables in chosen.files(selection, timezone.now()).values()]
    table = next((table for table in files if table.has_titles), files[0])
    first = _first_titles(selection) if table.has_titles else table.rows.values_list("pk", flat=True)
    headings, *rows = chosen.preview(table.only(list(islice(first, PREVIEW_ROWS))))
    count = count_rows(selection)
    left_out = selection.count_titles() - count if chosen.is_for_readers(selection.as_supplied) else 0
    return Preview(count, "title" if has_titles(selection) else "package", headings, rows, left_out)


def _first_titles(selection: Selection) -> Iterator[int]:
    """A package at a time and in the index's order, so that no large package is sorted."""
    holdings = FORMATS[selection.format].titles(selection).order_by("sort_title", "pk").values_list("pk", flat=True)
    for package in selection.package_rows():
        yield from holdings.filter(package=package)[:PREVIEW_ROWS]
