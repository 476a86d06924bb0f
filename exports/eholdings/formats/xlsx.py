from collections.abc import Sequence

from common.xlsx import write_workbook
from exports.eholdings.formats.base import Format, Sink, register
from exports.eholdings.tables import Table


@register
class Xlsx(Format):
    name = extension = "xlsx"
    label = "Excel (XLSX)"
    quick_titles = 50_000

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables
        with table.cells() as blocks:
            name = "Titles" if table.has_titles else "Packages"
            write_workbook(sink.out, sink.scratch, name, table.headings, blocks, lambda rows: sink.wrote(table, rows))
