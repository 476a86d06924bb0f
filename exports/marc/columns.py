"""Records as rows of a table. A column is a fact about the record, a mapped field, or a place such as `245$a`."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from django.utils import timezone

from catalog.keys import AUTHORITY, BIB
from catalog.mapping import Mapped
from catalog.marc import stored
from catalog.models import Record
from catalog.rules import AUTHORITY_RULES, INSTANCE, map_record
from catalog.search.places import Place, is_a_name
from catalog.store.moments import Moment
from common.bulk import batched
from common.errors import InputError
from common.text import words

TABLE_FORMATS = {"csv": "CSV", "xlsx": "Excel (XLSX)"}
MOST_COLUMNS = 200
BETWEEN_VALUES = " | "
BLOCK_ROWS = 250

Rewrite = Callable[[bytes], bytes] | None


class _Row:
    def __init__(self, record: Record, rewrite: Rewrite) -> None:
        self.record = record
        self.marc = stored.decode(rewrite(bytes(record.marc)) if rewrite else bytes(record.marc))

    @cached_property
    def mapped(self) -> Mapped:
        return map_record(self.marc, self.record.record_type)


_FACTS: dict[str, tuple[str, Callable[[Record], object]]] = {
    "uuid": ("UUID", lambda record: record.uuid),
    "source_uuid": ("Source record UUID", lambda record: record.source_uuid),
    "record_type": ("Record type", lambda record: record.get_record_type_display()),
    "status": ("Status", lambda record: "Deleted" if record.deleted else "Suppressed" if record.suppressed else "Live"),
    "changed": ("Date changed", lambda record: timezone.localdate(record.saved_at)),
}
# Mapped identifiers of one kind.
_NUMBERS = {"control_number": "Control number", "lccn": "LCCN", "isbn": "ISBN", "issn": "ISSN", "oclc": "OCLC"}

# The heading of each named column, by its key.
FACTS = {key: heading for key, (heading, _) in _FACTS.items()}
MAPPED = {
    BIB: {name: words(name) for name in INSTANCE.names} | _NUMBERS,
    AUTHORITY: {name: words(name) for name in [*AUTHORITY_RULES.names, "source_file", "thesaurus"]}
    | {key: _NUMBERS[key] for key in ("control_number", "lccn")},
}
HEADINGS = FACTS | MAPPED[BIB] | MAPPED[AUTHORITY]
STANDARD = {
    BIB: ["uuid", "title", "contributors", "publication", "control_number", "isbn", "issn", "oclc", "links"],
    AUTHORITY: ["uuid", "heading", "see_from", "see_also", "control_number", "lccn"],
}


def standard_columns(record_type: str) -> list[str]:
    return STANDARD.get(record_type) or list(dict.fromkeys(STANDARD[BIB] + STANDARD[AUTHORITY]))


def parse_columns(text: str) -> list[str]:
    """From keys and places with commas between them."""
    columns = []
    for typed in filter(None, map(str.strip, text.split(","))):
        key = typed.lower().replace(" ", "_")
        if key not in HEADINGS and is_a_name(typed):
            raise InputError(f"There is no column “{typed}”. Name a field such as 245$a, or: {', '.join(HEADINGS)}.")
        columns.append(key if key in HEADINGS else str(Place.parse(typed)))
    if len(columns) > MOST_COLUMNS:
        raise InputError(f"A table may have up to {MOST_COLUMNS} columns.")
    return list(dict.fromkeys(columns))


def headings(columns: Sequence[str]) -> list[str]:
    return [HEADINGS.get(column, column) for column in columns]


def blocks(
    record_ids: Iterable[int], columns: Sequence[str], rewrite: Rewrite, moment: Moment | None = None
) -> Iterator[list[list[str]]]:
    """The records' rows in the order given, a few at a time."""
    readers = [*map(_reader, columns)]
    for ids in batched(record_ids, BLOCK_ROWS):
        records = Record.objects.in_bulk(ids)
        if moment:
            moment.turn_back(records)
        rows = (_Row(records[each], rewrite) for each in ids)
        yield [[unicodedata.normalize("NFC", BETWEEN_VALUES.join(read(row))) for read in readers] for row in rows]


def _reader(column: str) -> Callable[[_Row], list[str]]:
    if column in _FACTS:
        return lambda row: [str(_FACTS[column][1](row.record))]
    if column in _NUMBERS:
        return lambda row: [each.text for each in row.mapped.get("identifiers", ()) if each.kind == _NUMBERS[column]]
    if column in HEADINGS:
        return lambda row: list(dict.fromkeys(each.text for each in row.mapped.get(column, ())))
    place = Place.parse(column)
    return lambda row: place.values(row.marc) if len(place.codes) == 1 else place.texts(row.marc)
