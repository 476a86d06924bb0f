"""KBART Phase II for a link resolver or, as supplied, every row that was loaded, which loads again to the same data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
from django.db.models import Q, Value

from common.spreadsheet import guard
from common.text import file_name_part
from exports.eholdings import phase_two
from exports.eholdings.expressions import sql
from exports.eholdings.formats.base import FixedFormat, Sink, register
from exports.eholdings.offers import Offer, Offers
from exports.eholdings.selection import Selection
from exports.eholdings.tables import Table
from holdings.columns import KBART_COLUMNS

_SOURCE_ROWS = {name: name for name in KBART_COLUMNS} | {
    name: sql("%(expressions)s::text", name) for name in ("extra", "further_rows")
}
_CELL_OPENING_WITH_A_SIGN = re.compile(r"\t[^\w\t]")


@register
class Kbart(FixedFormat):
    name = "kbart"
    label = "KBART title list"
    extension = "txt"
    fixed_fields = "A KBART file has the standard's 25 columns, and a row for each range of a title's coverage."

    def parts(self, selection: Selection, moment: datetime) -> dict[str, Selection]:
        """Named as the standard recommends: Provider_Region_Package_Date."""
        if selection.as_supplied:
            return super().parts(selection, moment)
        if selection.joins_packages:
            is_all = not (selection.packages or selection.search)
            parts = {_name("kbapp", "AllTitles" if is_all else selection.subject): selection}
        else:
            parts = selection.per_package(lambda package, subject: _name(package.provider.name, subject), "-")
        return {f"{name}_{moment:%Y-%m-%d}.{self.extension}": part for name, part in parts.items()}

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables
        headings, blocks = _contents(table)
        sink.out.write(_line(headings).encode())
        for rows, count, offers in blocks:
            sink.out.write("".join(map(_line, rows)).encode())
            sink.report(offers)
            sink.wrote(table, count)

    def preview(self, table: Table) -> list[list[str]]:
        headings, blocks = _contents(table)
        return [headings, *(row for block in blocks for row in block.rows)]


class _Block(NamedTuple):
    rows: list[list[str]]
    titles: int
    offers: Sequence[Offer] = ()


def _name(provider: str, package: str) -> str:
    parts = (file_name_part(provider).encode()[:80].decode(errors="ignore"), "Global", file_name_part(package))
    return "_".join(part.replace("_", "-") for part in parts)


def _contents(table: Table) -> tuple[list[str], Iterator[_Block]]:
    if not table.options.as_supplied:
        return [*table.headings, *KBART_COLUMNS], _for_readers(table)
    extras = _extra_columns(table)
    return [*table.headings, *KBART_COLUMNS, *extras], _as_supplied(table, extras)


def _for_readers(table: Table) -> Iterator[_Block]:
    keys = [field.key for field in table.fields]
    for offers in Offers(table).blocks():
        rows = [[offer.values[key] for key in keys] + row for offer in offers for row in phase_two.rows_of(offer)]
        yield _Block(rows, len(offers), offers)


def _as_supplied(table: Table, extras: list[str]) -> Iterator[_Block]:
    with table.followed_by(_SOURCE_ROWS).cells() as blocks:
        for block in blocks:
            yield _Block(list(_rows(block, len(table.fields), extras)), len(block))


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
    line = "\t".join(cells)
    if _CELL_OPENING_WITH_A_SIGN.search("\t" + line) or not "".join(cells).isprintable():
        line = "\t".join([cell and _cell(cell) for cell in cells])
    return line + "\n"


def _cell(text: str) -> str:
    """KBART has no quoting, so only what could not be read back without it is quoted."""
    text = guard(text)
    if text[0] == '"' or "\t" in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
