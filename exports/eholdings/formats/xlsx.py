from collections.abc import Iterable, Iterator, Sequence

from common.spreadsheet import XlsxWriter
from exports.eholdings.formats.base import Format, Sink
from exports.eholdings.tables import Table


class Xlsx(Format):
    name = extension = "xlsx"
    label = "Excel (XLSX)"

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables

        def rows(blocks: Iterable[list[list[str]]]) -> Iterator[list[str]]:
            for block in blocks:
                yield from block
                sink.wrote(table, len(block))

        writer = XlsxWriter(sink.out, sink.scratch)
        with table.cells() as blocks:
            writer.write_table("Titles" if table.has_titles else "Packages", table.headings, rows(blocks))
        writer.close()
