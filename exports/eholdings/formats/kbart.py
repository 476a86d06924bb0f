"""KBART Phase II: every row that was loaded, so that the file loads again to the same data."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson
from django.db.models import Q, Value

from common.spreadsheet import guard
from exports.eholdings.expressions import sql
from exports.eholdings.formats.base import FixedFormat, Sink, register
from exports.eholdings.tables import Table
from holdings.columns import KBART_COLUMNS

_SOURCE_ROWS = {name: name for name in KBART_COLUMNS} | {
    name: sql("%(expressions)s::text", name) for name in ("extra", "further_rows")
}


@register
class Kbart(FixedFormat):
    name = "kbart"
    label = "KBART title list"
    extension = "txt"
    fixed_fields = "A KBART file has the standard's 25 columns, then any others that were loaded."

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables
        extras = _extra_columns(table)
        sink.out.write(_line([*table.headings, *KBART_COLUMNS, *extras]).encode())
        with table.followed_by(_SOURCE_ROWS).cells() as blocks:
            for block in blocks:
                sink.out.write("".join(map(_line, _rows(block, len(table.fields), extras))).encode())
                sink.wrote(table, len(block))

    def preview(self, table: Table) -> list[list[str]]:
        extras = _extra_columns(table)
        _, *holdings = super().preview(table.followed_by(_SOURCE_ROWS))
        return [[*KBART_COLUMNS, *extras], *_rows(holdings, 0, extras)]


def _extra_columns(table: Table) -> list[str]:
    """The names of the columns that were loaded beside the standard's."""
    further = sql("jsonb_path_query_array(%(expressions)s, '$[*].extra')", "further_rows")
    objects = Value('lax $[*] ? (@.type() == "object")')
    every = sql("jsonb_build_array(%(expressions)s)", "extra", further)
    names = sql("jsonb_object_keys(jsonb_path_query(%(expressions)s))", every, objects)
    holdings = table.rows.filter(Q(extra__isnull=False) | Q(further_rows__isnull=False)).order_by()
    return sorted(holdings.values_list(names, flat=True).distinct())


def _rows(holdings: Iterable[list[str]], leading: int, extras: list[str]) -> Iterator[list[str]]:
    def extra_cells(extra: dict[str, Any] | None) -> list[str]:
        return [(extra or {}).get(name, "") for name in extras]

    for *cells, extra, further_rows in holdings:
        yield cells + extra_cells(orjson.loads(extra or "null")) if extras else cells
        for row in orjson.loads(further_rows) if further_rows else ():
            yield [*cells[:leading], *(row[name] for name in KBART_COLUMNS), *extra_cells(row["extra"])]


def _line(cells: list[str]) -> str:
    return "\t".join([cell and _cell(cell) for cell in cells]) + "\n"


def _cell(text: str) -> str:
    """KBART has no quoting, so only what could not be read back without it is quoted."""
    text = guard(text)
    if text[0] == '"' or "\t" in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
