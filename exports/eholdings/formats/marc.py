"""A brief MARC record for each title, for loading a package into a catalog."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import orjson

from catalog.instances.generator import generate
from catalog.marc import mrk, stored
from catalog.marc.formats import MARCXML
from catalog.marc.record import Record
from changes.types import ChangeType
from exports.eholdings.expressions import Sql, either, sql
from exports.eholdings.formats.base import CHANGE, FixedFormat, Sink, register
from exports.eholdings.tables import Table
from holdings.columns import RECORD_SEPARATOR, VALUE_SEPARATOR
from holdings.coverage import format_ranges
from holdings.effective import EFFECTIVE
from holdings.models import ResourceType

# With the holding's id in the 001, this 003 lets an import find the record that an earlier export made.
AGENCY = "kbapp"
OVERSIZE_ENDING = "_oversize.xml"

_LEVELS = {
    **dict.fromkeys(("journal", "newsletter", "newspaper", "bookseries"), "serial"),
    **dict.fromkeys(("database", "website"), "integrating resource"),
}
_LEVEL_BY_LABEL = {str(ResourceType(name).label): level for name, level in _LEVELS.items()}
_IDENTIFIERS = {"isbn_online": "ISBN", "isbn_print": "ISBN", "issn_online": "ISSN", "issn_print": "ISSN"}
_PLAIN = (
    "publication_title",
    "publisher_name",
    "resource_type",
    "title_url",
    "date_first_issue_online",
    "date_last_issue_online",
    "date_monograph_published_print",
    "date_monograph_published_online",
    "package__name",
)
_MERGED = (*_IDENTIFIERS, "contributors", "subjects", "edition", "custom_coverage", "embargo")
_VALUES: dict[str, Sql] = {
    **{name: name for name in _PLAIN},
    **{name: EFFECTIVE[name] for name in _MERGED},
    **{name: sql("%(expressions)s::text", name) for name in ("id", "further_rows")},
    CHANGE: either("withdrawn", ChangeType.DELETED, ""),
}


@register
class Marc(FixedFormat):
    name = "marc"
    label = "MARC records"
    extension = "mrc"
    fixed_fields = "Each title becomes a brief MARC record, with its identifiers, link and coverage."

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables
        # To a stream, a title that has merely left its search is deleted too.
        values = _VALUES | {field.key: field.value for field in table.fields if field.key == CHANGE}
        with Table.of(table.rows, leading=values).cells() as blocks:
            for block in blocks:
                for cells in block:
                    data = stored.encode(_record(cells))
                    if stored.is_oversize(data):
                        _set_aside(MARCXML.render(data), sink)
                    else:
                        sink.out.write(data)
                sink.wrote(table, len(block))
        if sink.side_files:
            _set_aside(MARCXML.footer, sink)

    def preview(self, table: Table) -> list[list[str]]:
        _, *rows = super().preview(Table.of(table.rows, leading=_VALUES))
        return [["First record"], *([mrk.field_line(*field)] for row in rows[:1] for field in _record(row).fields)]


def _set_aside(xml: bytes, sink: Sink) -> None:
    """Add to the MARCXML file of the records that are too large for ISO 2709."""
    path = sink.side_files.setdefault(OVERSIZE_ENDING, sink.scratch / uuid4().hex)
    with path.open("ab") as out:
        out.write(xml if out.tell() else MARCXML.header + xml)


def _record(cells: list[str]) -> Record:
    title = dict(zip(_VALUES, cells, strict=True))
    published = title["date_monograph_published_online"] or title["date_monograph_published_print"]
    identifiers = [
        (kind, value) for name, kind in _IDENTIFIERS.items() for value in _split(title[name], VALUE_SEPARATOR)
    ]
    names = [each.rpartition(" (")[0] or each for each in _split(title["contributors"], RECORD_SEPARATOR)]
    return generate(
        {
            "hrid": f"kb{title['id']:0>9}",
            "agency": AGENCY,
            "deleted": title[CHANGE] == ChangeType.DELETED,
            "title": title["publication_title"],
            "mode_of_issuance": _LEVEL_BY_LABEL.get(title["resource_type"], ""),
            "identifiers": [{"type": kind, "value": value} for kind, value in dict.fromkeys(identifiers)],
            "contributors": [{"type": "Personal name", "name": name} for name in dict.fromkeys(names)],
            "editions": [title["edition"]],
            "publication": [{"publisher": title["publisher_name"], "date": published[:4]}],
            "subjects": list(dict.fromkeys(_split(title["subjects"], RECORD_SEPARATOR))),
            "formats": ["computer -- online resource"],
            "links": _links(title),
        }
    )


def _links(title: dict[str, str]) -> list[dict[str, Any]]:
    """A link for each address, with the coverage found there. The library's own coverage and embargo prevail."""
    ranges: dict[str, list[tuple[str, str]]] = {}
    for row in [title, *orjson.loads(title["further_rows"] or "[]")]:
        ranges.setdefault(row["title_url"], []).append((row["date_first_issue_online"], row["date_last_issue_online"]))
    note = title["package__name"] + (f". Embargo: {title['embargo']}" if title["embargo"] else "")
    return [
        {
            "type": "Resource",
            "uri": url,
            "materials": (title["custom_coverage"] or format_ranges(spans)).replace(RECORD_SEPARATOR, "; "),
            "public_note": note,
        }
        for url, spans in ranges.items()
    ]


def _split(text: str, separator: str) -> list[str]:
    return text.split(separator) if text else []
