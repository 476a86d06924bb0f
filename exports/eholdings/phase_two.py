"""A holding's rows with only the values that KBART Phase II allows. What it has no place for moves to the notes."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import itemgetter

from exports.eholdings.offers import Offer
from holdings import coverage
from holdings.columns import KBART_COLUMNS
from holdings.identifiers import FIRST_ISBN, identifier_key
from holdings.kbart.values import ACCESS_TYPES, EMBARGO, PUBLICATION_TYPES
from holdings.models import WHOLE_WORKS, ResourceType
from holdings.ranges import COLUMNS, Depth, read_depth

_USUAL_IDENTIFIER = re.compile(r"(?!0000-0000)[0-9]{4}-[0-9]{3}[0-9X]|97[89](?:-?[0-9]){10}")
_YEAR = re.compile(r"(?<![0-9])[12][0-9]{3}(?![0-9])")
_FULL_TEXT = re.compile(r"full.?text|ebook|video|audio", re.IGNORECASE)

# A cell's valid KBART value, and whether the conversion was lossless.
Reading = tuple[str, bool]


def _identifier(cell: str) -> Reading:
    if _USUAL_IDENTIFIER.fullmatch(cell):
        return cell, True
    parts = [part for part in re.split("[,;|]", cell) if part.strip()]
    for part in parts:
        if key := identifier_key(part):
            compact = re.sub("[^0-9X]", "", part.upper())
            return compact if key >= FIRST_ISBN else f"{compact[:4]}-{compact[4:]}", len(parts) == 1
    return "", False


@lru_cache(maxsize=20_000)
def _date(cell: str) -> Reading:
    if coverage.read_date(cell):
        return cell.replace("/", "-"), True
    years = set(_YEAR.findall(cell))
    return years.pop() if len(years) == 1 else "", False


@lru_cache(maxsize=1000)
def _embargo(cell: str) -> Reading:
    code = cell if EMBARGO.fullmatch(cell) else coverage.embargo_code(cell.title())
    return code, bool(code)


@lru_cache(maxsize=1000)
def _depth(cell: str) -> Reading:
    depth = read_depth(cell)
    return ("", False) if depth is Depth.FULL_TEXT and not _FULL_TEXT.search(cell) else (depth.value, True)


@lru_cache(maxsize=1000)
def _access_type(cell: str) -> Reading:
    return (term := ACCESS_TYPES.term(cell)), bool(term)


@lru_cache(maxsize=1000)
def _publication_type(cell: str, resource_type: str) -> str:
    if term := PUBLICATION_TYPES.term(cell):
        return term
    if resource_type == ResourceType.UNSPECIFIED.label:
        return ""
    return "monograph" if resource_type in (*WHOLE_WORKS, ResourceType.REPORT.label) else "serial"


_READERS: dict[str, Callable[[str], Reading]] = {
    "print_identifier": _identifier,
    "online_identifier": _identifier,
    **{name: _date for name in KBART_COLUMNS if name.startswith("date_")},
    "embargo_info": _embargo,
    "coverage_depth": _depth,
    "access_type": _access_type,
}
_cells = itemgetter(*KBART_COLUMNS)


def rows_of(offer: Offer) -> Iterator[list[str]]:
    """The cells of a row for each range. It adds to the offer's problems."""
    for each in offer.ranges:
        row = offer.rows[each.row].copy()
        row.update(zip(COLUMNS, each, strict=False))
        notes = [row["notes"], offer.statement]
        for name, read in _READERS.items():
            if cell := row[name]:
                row[name], is_whole = read(cell)
                if not is_whole:
                    notes.append(f"{name}: {cell}")
                    if not (row[name] and read is _identifier):  # Further identifiers are no fault.
                        offer.problems.append((cell, f"KBART does not allow this {name}, so it is in the notes."))
        row["publication_type"] = _publication_type(row["publication_type"], offer.values["resource_type"])
        row["notes"] = "; ".join(filter(None, notes))
        yield list(_cells(row))
