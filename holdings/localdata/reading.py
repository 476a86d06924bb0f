"""The rows of an export, each under the headings of its own table. FOLIO's layout has two tables in one file."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from common.bulk import batched
from common.encodings import AccentedNames
from common.errors import InputError
from common.spreadsheet import unguard
from common.tables import Table, tables
from holdings.localdata import columns

BATCH_ROWS = 1000
# Headings by which a row is told from others with the same name or ISSN.
TIE_BREAKERS = ("Url", "Managed Coverage", "Edition", "Publisher")
_NAMING = (*columns.TITLE_CLUES, *columns.IDENTIFIERS, *columns.PACKAGE_CLUES, "Provider Name")
_ANY_NAMING = re.compile("|".join(_NAMING), re.IGNORECASE)
_VALUES = [column.heading for column in (*columns.OF_TITLES, *columns.OF_PACKAGES)]
_HEADINGS = {name.casefold(): name for name in (*_NAMING, *TIE_BREAKERS, *_VALUES)}
_NOTES = re.compile(rf"({columns.TITLE_NOTES}|{columns.PACKAGE_NOTES})( \d+)?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Header:
    names: list[str]
    # Of the file in a zip file, or else empty.
    file_name: str
    is_of_titles: bool
    columns: list[columns.Column]
    notes: list[str]

    @property
    def taken(self) -> list[str]:
        return [*(column.heading for column in self.columns), *(name.rstrip(" 0123456789") for name in self.notes[:1])]


@dataclass
class Row:
    line: int
    header: Header
    # By heading. A row that ends early lacks the last ones.
    cells: dict[str, str]
    overflows: bool

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(heading, "")


class Export:
    def __init__(self, path: Path, encoding: str) -> None:
        self._path = path
        self._named_encoding = encoding
        self.fraction_read = 0.0
        # These are known after the last batch.
        self.encoding = ""
        self.accented_names = AccentedNames()
        self.taken: dict[str, None] = {}

    def batches(self) -> Iterator[list[Row]]:
        """Each has rows of one table. Raises InputError, even after the last, if the file has nothing to load."""
        for table in tables(self._path, self._named_encoding, _ANY_NAMING):
            for header, rows in groupby(_rows(table), attrgetter("header")):
                self.taken |= dict.fromkeys(header.taken)
                for batch in batched(rows, BATCH_ROWS):
                    self.fraction_read, self.encoding = table.fraction_read, table.encoding
                    self.accented_names.look_at([cell for row in batch for cell in row.cells.values()])
                    yield batch
        if not self.taken:
            raise InputError(
                "The file has no local data. It needs an export's headings: one that names the title or the package, "
                "such as Title Name, and one to load, such as Title Tags or Custom Coverage. Rows must follow them."
            )


def _rows(table: Table) -> Iterator[Row]:
    header = None
    for line, typed in table.rows:
        cells = [unicodedata.normalize("NFC", unguard(cell)).strip() for cell in typed]
        if found := _read_header(cells, table.name):
            header = found
        elif header:
            yield Row(line, header, dict(zip(header.names, cells, strict=False)), any(cells[len(header.names) :]))


def _read_header(cells: list[str], file_name: str) -> Header | None:
    names = [_HEADINGS.get(cell.casefold(), cell) for cell in cells]
    if not any(name in _NAMING for name in names):
        return None
    # One cell among others that happens to read "Title Name" is data.
    if sum(name.casefold() in _HEADINGS or bool(_NOTES.fullmatch(name)) for name in names) < min(
        2, len(set(names) - {""})
    ):
        return None
    is_of_titles = any(name in names for name in (*columns.TITLE_CLUES, *columns.IDENTIFIERS))
    offered, notes = (
        (columns.OF_TITLES, columns.TITLE_NOTES) if is_of_titles else (columns.OF_PACKAGES, columns.PACKAGE_NOTES)
    )
    header = Header(
        names,
        file_name,
        is_of_titles,
        [column for column in offered if column.heading in names],
        [name for name in names if (match := _NOTES.fullmatch(name)) and match[1].title() == notes],
    )
    if not is_of_titles and any(column.heading in names for column in columns.OF_TITLES):
        raise InputError("The file does not say which titles its rows are. Export Title Name and Title Id too.")
    if repeated := [name for name in (*_HEADINGS.values(), *header.notes) if names.count(name) > 1]:
        raise InputError(f"The file has two columns headed {repeated[0]}. Remove one.")
    return header
