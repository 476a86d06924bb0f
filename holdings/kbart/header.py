"""Find a title list's header row, and say which cell holds which KBART column."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from textwrap import shorten

from common.tables import Table
from holdings.columns import KBART_COLUMNS
from holdings.kbart.values import tidy

# Marks our own exports and reports of changes.
CHANGE_COLUMN = "Change"
MAX_ROWS_ABOVE = 100
MAX_COLUMNS = 500
# Without one of these a title has no link, identifier or coverage, so a librarian should be told.
MAIN_COLUMNS = (
    *("print_identifier", "online_identifier", "title_url"),
    *("date_first_issue_online", "date_last_issue_online", "embargo_info"),
)
# Other names for KBART's columns, which count only where the proper name is missing.
ALIASES = {
    "publication_title": ("title", "journal_title", "book_title"),
    "print_identifier": ("id.issn", "print_issn", "pissn", "issn", "print_isbn", "pisbn", "isbn"),
    "online_identifier": (
        "id.eissn",
        "online_issn",
        "electronic_issn",
        "eissn",
        "online_isbn",
        "electronic_isbn",
        "eisbn",
    ),
    "title_url": ("platform.host.url", "platform_title_url", "url"),
    "title_id": ("id.kbart_title_id",),
    "embargo_info": ("embargo",),
    "notes": ("coverage_notes", "coverage_note"),
    "publisher_name": ("publisher",),
    "parent_publication_title_id": ("parent_publication_id",),
    "preceding_publication_title_id": ("preceding_publication_id",),
}


@dataclass(frozen=True)
class Header:
    width: int  # up to the last named column
    positions: dict[str, int]  # of the KBART columns that the file has
    other_names: dict[int, str]  # of the rest, by position

    def other_name(self, position: int) -> str:
        return self.other_names.get(position) or f"column_{position + 1}"

    @property
    def action_position(self) -> int | None:
        """Of OCLC's ACTION column, in which `delete` takes a title out of the list."""
        return next((position for position, name in self.other_names.items() if _plain(name) == "action"), None)

    def remarks(self) -> Iterator[str]:
        """A misspelt heading shows here, as one column that is missing and another that is unknown."""
        if missing := [column for column in MAIN_COLUMNS if column not in self.positions]:
            yield f"The list has no column for {', '.join(missing)}."
        if others := shorten(", ".join(self.other_names.values()), 500):
            yield f"These columns are not KBART's, and show only in a KBART export: {others}."


def find_header(table: Table) -> Header | None:
    """Read the table up to and including its header row."""
    for _, cells in islice(table.rows, MAX_ROWS_ABOVE):
        if header := read_header(cells):
            return header
    return None


def read_header(cells: list[str]) -> Header | None:
    names = [tidy(cell.strip()) for cell in cells[:MAX_COLUMNS]]
    plain = list(map(_plain, names))
    positions = {
        column: plain.index(found[0])
        for column, spellings in _SPELLINGS.items()
        if (found := [name for name in spellings if name in plain])
    }
    # Any spreadsheet may have a title and a URL, so aliases alone do not make a title list.
    proper = {column for column in positions if _SPELLINGS[column][0] in plain} - {"notes"}
    if "publication_title" not in positions or len(positions) < 2 or not proper:
        return None
    taken = set(KBART_COLUMNS)
    other_names = {}
    for position, name in enumerate(names):
        if name and position not in positions.values():
            numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
            other_names[position] = next(free for free in numbered if free not in taken)
            taken.add(other_names[position])
    return Header(max([*positions.values(), *other_names]) + 1, positions, other_names)


def _plain(name: str) -> str:
    """`Publication Title` and `publication_title` are one name."""
    return "".join(filter(str.isalnum, name.lower()))


_SPELLINGS = {column: [_plain(name) for name in (column, *ALIASES.get(column, ()))] for column in KBART_COLUMNS}
