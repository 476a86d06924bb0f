"""FOLIO's layout: one file with the package's table and, straight below it, the titles' table."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from django.db.models import Count
from django.db.models.functions import Collate, Lower

from common.spreadsheet import CsvWriter
from common.text import file_name_part
from exports.eholdings.expressions import OF_HOLDING, OF_PACKAGE
from exports.eholdings.fields import Field
from exports.eholdings.formats.base import Format, Sink, register
from exports.eholdings.selection import Selection
from exports.eholdings.tables import Table
from holdings.models import Note


@register
class Folio(Format):
    name = "folio"
    label = "FOLIO's layout (CSV)"
    extension = "csv"
    file_per_package = True
    marks_changes = False
    quick_titles = 200_000

    def files(self, selection: Selection, moment: datetime) -> dict[str, list[Table]]:
        files = {}
        for part in selection.per_package().values():
            holdings = part.holding_rows().order_by(Collate(Lower("publication_title"), "C"), "key")
            record = holdings.get() if part.holding else part.package_rows().get()
            start = f"{moment:%Y-%m-%d_%H-%M-%S}_{moment.microsecond // 100:04}_{file_name_part(record.folio_id)}"
            if f"{start}_package.csv" in files:  # two vendors' knowledge bases may use the same ids
                start += f"_{record.pk}"
            tables = [part.package_table(), Table.of(holdings, part.title_fields)]
            files[f"{start}_{'resource' if part.holding else 'package'}.csv"] = [t for t in tables if t.fields]
        return files

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        writer = CsvWriter(sink.out, bom=False, line_end=b"\n")
        for table in map(_as_in_folio, tables):
            writer.write_row(table.headings)
            with table.lines() as blocks:
                for lines in blocks:
                    writer.write_encoded([line.replace(b"\n", rb"\n") for line in lines])
                    sink.wrote(table, len(lines))

    def preview(self, table: Table) -> list[list[str]]:
        return super().preview(_as_in_folio(table))


def _as_in_folio(table: Table) -> Table:
    fields = []
    for field in table.fields:
        if field.additional == "notes":
            fields += _note_columns(table, field)
        else:
            fields.append(replace(field, value=field.folio_value or field.value))
    return replace(table, fields=fields)


def _note_columns(table: Table, field: Field) -> list[Field]:
    """A column for each note of the row that has the most. They are numbered unless no row has any."""
    owner, attachments = ("holding", OF_HOLDING) if table.has_titles else ("package", OF_PACKAGE)
    notes = Note.objects.filter(**{f"{owner}__in": table.rows.values("pk")})
    most = notes.values(owner).annotate(count=Count("*")).order_by("-count").values_list("count", flat=True).first()
    columns = [Field(field.key, f"{field.heading} {n + 1}", attachments.note(n)) for n in range(most or 0)]
    return columns or [field]
