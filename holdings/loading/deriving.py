"""A holding's columns, worked out from its staged rows."""

import re
from functools import lru_cache
from operator import itemgetter

import orjson

from common.text import fold
from holdings.columns import KBART_COLUMNS
from holdings.coverage import format_embargo
from holdings.identifiers import read_identifiers
from holdings.loading.staging import ROW_SEPARATOR, SEPARATOR
from holdings.models import ResourceType
from holdings.ranges import COLUMNS as RANGE_COLUMNS
from holdings.ranges import Range, describe_dates, summarise
from holdings.terms import PUBLISHER, RESOURCE_TYPE, indexed_words, marked_terms

COLUMNS = (
    *KBART_COLUMNS,
    "extra",
    "further_rows",
    "sort_title",
    "terms",
    "identifier_keys",
    "resource_type",
    "issn_print",
    "issn_online",
    "isbn_print",
    "isbn_online",
    "managed_coverage",
    "managed_embargo",
)

_TITLE, _PRINT, _ONLINE, _BEGIN, _END, _EMBARGO, _PUBLISHER, _TYPE, _DEPTH = map(
    KBART_COLUMNS.index,
    (
        "publication_title",
        "print_identifier",
        "online_identifier",
        "date_first_issue_online",
        "date_last_issue_online",
        "embargo_info",
        "publisher_name",
        "publication_type",
        "coverage_depth",
    ),
)
_RANGE = itemgetter(*map(KBART_COLUMNS.index, RANGE_COLUMNS))
SORT_TITLE_LENGTH = 200
_TYPE_SYNONYMS = {"serial": "journal", "monograph": "book", "ebook": "book", "ejournal": "journal"}
# OCLC gives the type as a depth. KBART's own "monograph" would make a book of a film.
_TYPES_OF_DEPTHS = {"ebook": "book", "video": "streamingvideo", "audio": "streamingaudio"}


def split_rows(lines: str) -> list[list[str]]:
    """The cells of a title's rows, in an order that does not depend on the input's."""
    if ROW_SEPARATOR not in lines:
        return [lines.split(SEPARATOR)]
    rows = (line.split(SEPARATOR) for line in lines.split(ROW_SEPARATOR))
    return sorted(rows, key=lambda cells: (cells[_BEGIN], cells))


def extra_of(cells: list[str]) -> dict[str, str] | None:
    return orjson.loads(cells[-1]) if cells[-1] else None


def derive(rows: list[list[str]]) -> list[str | None]:
    """The values of COLUMNS, as text for COPY."""
    first = rows[0]
    if len(rows) == 1:
        further = None
        in_print, online = first[_PRINT], first[_ONLINE]
        coverage = describe_dates(first[_BEGIN], first[_END], first[_DEPTH])
        embargo = format_embargo(first[_EMBARGO])
    else:
        objects = [dict(zip(KBART_COLUMNS, cells, strict=False), extra=extra_of(cells)) for cells in rows[1:]]
        further = orjson.dumps(objects).decode()
        in_print, online = (";".join(cells[column] for cells in rows) for column in (_PRINT, _ONLINE))
        coverage, embargo = summarise([Range(*_RANGE(cells)) for cells in rows])

    issn_print, isbn_print, keys = read_identifiers(in_print)
    issn_online, isbn_online, online_keys = read_identifiers(online)
    for key in online_keys:
        if key not in keys:
            keys.append(key)
    extra = first[-1]
    type_label, type_term = _resource_type(
        _stated_type(extra) if '"resource_type"' in extra else "",
        "" if first[_TYPE] == "serial" else _TYPES_OF_DEPTHS.get(first[_DEPTH], ""),
        first[_TYPE],
        "book" if isbn_print or isbn_online else "journal" if keys else "",
    )
    title = fold(first[_TITLE])
    return [
        *first[:-1],
        extra or None,
        further,
        title.strip()[:SORT_TITLE_LENGTH],
        f"{' '.join(indexed_words(title))} {marked_terms(PUBLISHER, first[_PUBLISHER])} {type_term}",
        f"{{{str(keys)[1:-1]}}}",
        type_label,
        issn_print,
        issn_online,
        isbn_print,
        isbn_online,
        coverage,
        embargo,
    ]


@lru_cache(maxsize=100)
def _stated_type(extra: str) -> str:
    return str(orjson.loads(extra).get("resource_type", ""))


@lru_cache(maxsize=1000)
def _resource_type(*clues: str) -> tuple[str, str]:
    """The label and search term of the first clue that names a publication type."""
    names = (re.sub("[^a-z]", "", clue.lower()) for clue in clues)
    values = (_TYPE_SYNONYMS.get(name, name) for name in names)
    found = ResourceType(next((value for value in values if value in ResourceType.values), "unspecified"))
    return str(found.label), RESOURCE_TYPE + found.value
