"""One pass over an export, which gives every row an outcome."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from common.errors import InputError
from common.spreadsheet import CsvWriter
from holdings.localdata import storing
from holdings.localdata.edits import Edit, edit_of
from holdings.localdata.matching import NotFoundError, Packages, SeveralPackagesError, Titles
from holdings.localdata.params import LocalDataParams
from holdings.localdata.reading import Row
from holdings.models import Package

SHOWN_ROWS = 25
SHOWN_CHARACTERS = 300


class Report:
    """A CSV file whose first rows are shown on the job's page."""

    def __init__(self, out: IO[bytes], *headings: str) -> None:
        self._writer = CsvWriter(out)
        self._writer.write_row(headings)
        self.rows = 0
        self.first: list[list[str]] = []

    def add(self, *cells: str | int) -> None:
        self._writer.write_row(cells)
        self.rows += 1
        if self.rows <= SHOWN_ROWS:
            self.first.append([str(cell)[:SHOWN_CHARACTERS] for cell in cells])


class Loading:
    def __init__(self, params: LocalDataParams, author: str, changes: IO[bytes], problems: IO[bytes]) -> None:
        self._clear_empty = params["clear_empty"]
        self._author = author
        self._packages = Packages(params["package"], params["file_name"])
        self._edited: set[int] = set()
        self._problems: list[tuple[int, str, str, str]] = []
        self.changes = Report(changes, "Line", "Package", "Title", "Column", "Was", "Now")
        self.problems = Report(problems, "Line", "Outcome", "Title or package", "Reason")
        self.counts: Counter[str] = Counter()
        self.spared = 0

    def load(self, batch: list[Row]) -> None:
        placed = []
        for row in batch:
            with self._accounting(row):
                placed.append((row, self._packages.of(row)))
        if batch[0].header.is_of_titles:
            self._load_titles(placed)
        else:
            for row, packages in placed:
                with self._accounting(row):
                    self._load_package(row, packages)
        for problem in sorted(self._problems):
            self.problems.add(*problem)
        self._problems.clear()

    def _load_package(self, row: Row, packages: list[Package]) -> None:
        if len(packages) != 1:
            raise InputError("The row does not name one package. Choose the package, or add a Package Id column.")
        [package] = packages
        edit = edit_of(row, storing.of_package(package), clear_empty=self._clear_empty)
        if self._record(row, edit, package, ""):
            storing.save_package(package, edit, self._author)

    def _load_titles(self, placed: list[tuple[Row, list[Package]]]) -> None:
        titles, found = Titles(placed), []
        for row, packages in placed:
            with self._accounting(row):
                found.append((row, titles.find(row, packages)))
        stored = storing.of_holdings({holding.pk for _, holding in found})
        edits = {}
        for row, holding in found:
            with self._accounting(row):
                edit = edit_of(row, stored[holding.pk], clear_empty=self._clear_empty)
                if edit.differences and holding.pk in self._edited:
                    raise InputError("An earlier row has changed the same title. Give each title one row.")
                if self._record(row, edit, self._packages.by_id[holding.package_id], holding.title):
                    edits[holding.pk] = edit
                    self._edited.add(holding.pk)
        storing.save_holdings(edits, self._author)

    def _record(self, row: Row, edit: Edit, package: Package, title: str) -> bool:
        """Count and report a row that could be read, and say whether it changes anything."""
        self.counts["updated" if edit.differences else "unchanged"] += 1
        self.spared += edit.spared
        for difference in edit.differences:
            self.changes.add(row.line, package.name, title, *difference)
        self._problems += [(row.line, "Value left out", _subject(row), remark) for remark in edit.remarks]
        return bool(edit.differences)

    @contextmanager
    def _accounting(self, row: Row) -> Iterator[None]:
        try:
            yield
        except SeveralPackagesError:
            raise
        except InputError as error:
            outcome, label = ("not_found", "Not found") if isinstance(error, NotFoundError) else ("failed", "Failed")
            self.counts[outcome] += 1
            self._problems.append((row.line, label, _subject(row), str(error)))


def _subject(row: Row) -> str:
    clues = ("Title Name", "Title Id") if row.header.is_of_titles else ("Package Name", "Package Id")
    return next(filter(None, (row[heading] for heading in clues)), "")
