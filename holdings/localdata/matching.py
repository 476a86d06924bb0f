"""Which package or holding a row is about. A row that fits several is never given to one by guessing."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import filterfalse
from typing import NamedTuple

from django.db.models import Q

from common.errors import InputError
from common.text import file_name_part, fold
from holdings.columns import RECORD_SEPARATOR
from holdings.effective import EFFECTIVE
from holdings.identifiers import FIRST_ISBN, read_identifiers
from holdings.kbart import values
from holdings.kbart.cleaning import TOTAL
from holdings.loading.deriving import SORT_TITLE_LENGTH
from holdings.localdata.columns import IDENTIFIERS
from holdings.localdata.reading import TIE_BREAKERS, Row
from holdings.models import Holding, Package
from holdings.search import with_identifiers

# The export of one package's titles names the package only here.
_FILE_NAME = re.compile(r"\d{4}(?:_\d\d){5}_([\w-]+)_packagetitles")


class NotFoundError(InputError):
    pass


class SeveralPackagesError(InputError):
    """Stops the whole load."""


class Packages:
    def __init__(self, chosen: int | None, file_name: str) -> None:
        self.by_id = Package.objects.select_related("provider").in_bulk()
        self._chosen = self.by_id[chosen] if chosen else None
        self._file_name = file_name
        self._found: dict[tuple[str, ...], list[Package]] = {}
        self._named_in_file: set[tuple[str, ...]] = set()
        # In FOLIO's layout the titles are those of the package's row above them.
        self._above: Row | None = None

    def of(self, row: Row) -> list[Package]:
        """The packages that the row may be of, which are none if nothing says."""
        if not row.header.is_of_titles:
            self._above = row
        is_below = self._above and self._above.header.file_name == row.header.file_name
        naming = self._above if self._above and is_below and not (row["Package Id"] or row["Package Name"]) else row
        clues = (naming["Package Id"], naming["Package Name"], naming["Provider Name"])
        if self._chosen:
            self._refuse_several(clues)
            return [self._chosen]
        if not any(clues[:2]):
            return self._of_file(row.header.file_name if _FILE_NAME.search(row.header.file_name) else self._file_name)
        if clues not in self._found:
            self._found[clues] = self._named(*clues)
        if not self._found[clues]:
            raise NotFoundError(
                f"There is no package “{clues[1] or clues[0]}”. If it has another name here, choose it."
            )
        return self._found[clues]

    def _refuse_several(self, clues: tuple[str, ...]) -> None:
        if any(clues[:2]):
            self._named_in_file.add(clues[:2])
        if len(self._named_in_file) > 1:
            raise SeveralPackagesError(
                "The file is of several packages, so it cannot be loaded into the one you chose."
            )

    def _of_file(self, file_name: str) -> list[Package]:
        if (file_name,) not in self._found:
            match = _FILE_NAME.search(file_name)
            named = [each for each in self.by_id.values() if match and file_name_part(each.name) == match[1]]
            self._found[file_name,] = named
        return self._found[file_name,]

    def _named(self, folio_id: str, name: str, provider: str) -> list[Package]:
        """A vendor's id is trusted alone. A local id needs the name too, since another installation may reuse it."""
        packages = self.by_id.values()
        numbered = [each for each in packages if each.folio_id == folio_id]
        named = [each for each in packages if each.name.casefold() == name.casefold()]
        of_provider = [each for each in named if each.provider.name.casefold() == provider.casefold()]
        found = [each for each in numbered if each.provider.source_id or not name or each in (of_provider or named)]
        found = found or of_provider or named
        return [each for each in found if not each.withdrawn] or found


class Candidate(NamedTuple):
    pk: int
    package_id: int
    is_vendors: bool
    withdrawn: bool
    title_id: str
    title: str
    # Folded.
    name: str
    numbers: frozenset[int]
    # In the order of TIE_BREAKERS.
    details: tuple[str, ...]


class Titles:
    """The holdings that a batch of rows could be about, fetched at once."""

    def __init__(self, rows: list[tuple[Row, list[Package]]]) -> None:
        self._by_clue: defaultdict[object, list[Candidate]] = defaultdict(list)
        packages = {package for _, among in rows for package in among}
        holdings = (
            Holding.objects.filter(package__in=packages) if all(among for _, among in rows) else Holding.objects.all()
        )
        conditions = (
            Q(sort_title__in={_name(row["Title Name"])[:SORT_TITLE_LENGTH] for row, _ in rows} - {""}),
            Q(pk__in=with_identifiers({number for row, _ in rows for number in _numbers(row)})),
            Q(
                package__in=[each for each in packages if each.provider.source_id],
                key__in=[_id(row) for row, _ in rows],
            ),
            # No index has title_id, so only a row without a name is looked up by it.
            Q(title_id__in={_id(row) for row, _ in rows if not row["Title Name"]} - {""}),
        )
        ids = {pk for condition in conditions for pk in holdings.filter(condition).values_list("pk", flat=True)}
        for candidate in _candidates(ids):
            for clue in {f"id {candidate.title_id}", f"name {candidate.name}", *candidate.numbers} - {"id ", "name "}:
                self._by_clue[clue].append(candidate)

    def find(self, row: Row, packages: list[Package]) -> Candidate:
        title_id = _id(row)
        name, numbers, among = _name(row["Title Name"]), _numbers(row), {package.pk for package in packages}
        details = _details(row[heading] for heading in TIE_BREAKERS)
        ranked: defaultdict[tuple[int, ...], set[Candidate]] = defaultdict(set)
        for clue in (f"id {title_id}", f"name {name}", *numbers):
            for each in self._by_clue.get(clue, ()):
                if (not among or each.package_id in among) and (fit := _fit(each, title_id, name, numbers, among)):
                    agreeing = sum(1 for ours, its in zip(details, each.details, strict=True) if ours and ours == its)
                    ranked[fit, agreeing, not each.withdrawn].add(each)
        # A totals row can match a title: the sum of a column with one ISBN is that ISBN.
        label = row["Title Name"] or next(filter(None, row.cells.values()), "")
        if TOTAL.fullmatch(label) and not any(each.name == name for each in ranked.get(max(ranked, default=()), ())):
            raise NotFoundError("The row is a spreadsheet's total, not a title.")
        if not ranked:
            where = f" in {packages[0]}" if packages else ""
            raise NotFoundError(f"No title{where} has this name, ISSN, ISBN or id.")
        best, *others = ranked[max(ranked)]
        if any(other.package_id != best.package_id for other in others):
            raise InputError("The title is in several packages. Choose the package, or add a Package Id column.")
        if others:
            raise InputError(f"{len(others) + 1} titles fit this row. Export Title Id, the ISSNs or ISBNs and Url too.")
        return best


def _fit(holding: Candidate, title_id: str, name: str, numbers: frozenset[int], packages: set[int]) -> int:
    """How many of the id, the name and the ISSN or ISBN agree, or 0 if it is another title."""
    same_id, same_name = bool(title_id) and title_id == holding.title_id, bool(name) and name == holding.name
    ours, its = _without_series_issns(numbers), _without_series_issns(holding.numbers)
    same_number = bool(ours & its)
    if same_id and holding.is_vendors and packages:
        is_same = True
    elif ours and its and not numbers & holding.numbers and (max(ours) < FIRST_ISBN) == (max(its) < FIRST_ISBN):
        is_same = False
    elif same_name:
        is_same = same_number or same_id or not title_id or bool(packages)
    else:
        # A title list's id may be only a row number, so it does not outweigh another name.
        is_same = same_number or (same_id and not name)
    return is_same * (same_id + same_name + same_number)


def _without_series_issns(numbers: frozenset[int]) -> frozenset[int]:
    """An ISSN on a book is that of its series."""
    return frozenset(number for number in numbers if number >= FIRST_ISBN) or numbers


def _name(title: str) -> str:
    return fold(title).strip()


def _id(row: Row) -> str:
    return values.read_title_id(row["Title Id"]).value


def _numbers(row: Row) -> frozenset[int]:
    """With a spreadsheet's damage undone as in a title list, and without any number that it has rounded."""
    cells = (values.read_identifiers(row[heading]).value for heading in IDENTIFIERS if row[heading])
    return frozenset(read_identifiers(";".join(filterfalse(values.ROUNDED.fullmatch, cells)))[2])


def _details(cells: Iterable[str]) -> tuple[str, ...]:
    address, *others = cells
    return address.partition(RECORD_SEPARATOR)[0], *others


def _candidates(ids: set[int]) -> Iterable[Candidate]:
    rows = Holding.objects.filter(pk__in=ids).values_list(
        *("pk", "package_id", "package__provider__source", "withdrawn", "title_id", "publication_title"),
        *("identifier_keys", "details__identifier_keys"),
        *("title_url", "managed_coverage", EFFECTIVE["edition"], "publisher_name"),
    )
    for pk, package_id, source, withdrawn, title_id, title, keys, fetched_keys, *details in rows:
        numbers = frozenset((*keys, *(fetched_keys or ())))
        yield Candidate(
            pk, package_id, bool(source), withdrawn, title_id, title, _name(title), numbers, _details(details)
        )
