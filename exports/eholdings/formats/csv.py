from collections.abc import Sequence

from common.spreadsheet import CsvWriter
from exports.eholdings.formats.base import Format, Sink, register
from exports.eholdings.tables import Table


@register
class Csv(Format):
    name = extension = "csv"
    label = "CSV"
    quick_titles = 200_000

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables
        writer = CsvWriter(sink.out)
        writer.write_row(table.headings)
        with table.lines() as blocks:
            for lines in blocks:
                writer.write_encoded(lines)
                sink.wrote(table, len(lines))
