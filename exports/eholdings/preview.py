"""What an export would write, before it is started."""

from dataclasses import dataclass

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


def preview_of(selection: Selection) -> Preview:
    """The first rows of the titles or, where none go out, of the packages."""
    chosen = FORMATS[selection.format]
    files = [tables[-1] for tables in chosen.files(selection, timezone.now()).values()]
    table = next((table for table in files if table.has_titles), files[0])
    headings, *rows = chosen.preview(table.head(PREVIEW_ROWS))
    return Preview(count_rows(selection), "title" if has_titles(selection) else "package", headings, rows)
