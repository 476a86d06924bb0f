"""A brief MARC record for each title, for loading packages into a catalogue."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db.models import Min
from django.utils import timezone

from catalog.marc import mrk, stored
from catalog.marc.formats import MARCXML
from catalog.marc.record import Record
from changes.types import ChangeType
from common.bulk import batched
from exports.eholdings import brief_records
from exports.eholdings.expressions import either
from exports.eholdings.formats.base import CHANGE, FixedFormat, Sink, register
from exports.eholdings.offers import Offer, Offers
from exports.eholdings.same_titles import grouped
from exports.eholdings.selection import Selection
from exports.eholdings.tables import Table
from holdings.models import PackageLoad

OVERSIZE_ENDING = "_oversize.xml"
TITLES_AT_ONCE = 1000

# A record, and the holdings that it was made from.
Made = tuple[Record, list[Offer]]


@register
class Marc(FixedFormat):
    name = "marc"
    label = "MARC records"
    extension = "mrc"
    fixed_fields = "Each title becomes a brief MARC record, with its identifiers, links and coverage."

    def titles_read(self, selection: Selection) -> int:
        everything = Selection(self.name, [])
        return everything.most_titles() if selection.joins_packages else super().titles_read(selection)

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        [table] = tables
        for block in brief_records_of(table):
            for record, _ in block:
                data = stored.encode(record)
                if stored.is_oversize(data):
                    sink.append(OVERSIZE_ENDING, MARCXML.render(data), start=MARCXML.header)
                else:
                    sink.out.write(data)
            sink.report(offer for _, offers in block for offer in offers)
            sink.wrote(table, len(block))
        if OVERSIZE_ENDING in sink.side_files:
            sink.append(OVERSIZE_ENDING, MARCXML.footer)

    def preview(self, table: Table) -> list[list[str]]:
        # Finding a title's other packages reads every holding, which is too slow for a dialog.
        alone = replace(table, options=replace(table.options, across_packages=False))
        records = [record for block in brief_records_of(alone) for record, _ in block]
        return [["First record"], *([mrk.field_line(*field)] for record in records[:1] for field in record.fields)]


def brief_records_of(table: Table) -> Iterator[list[Made]]:
    # The day of a package's first load is the same in every export, so an unchanged title gives an unchanged record.
    loads = PackageLoad.objects.values_list("package").annotate(first=Min("loaded_at"))
    entered = {str(package): f"{timezone.localdate(moment):%y%m%d}" for package, moment in loads}
    today = f"{timezone.localdate():%y%m%d}"

    def made(number: int, offers: list[Offer]) -> Made:
        title = offers[0].values
        # A stream also deletes a title that has merely left its search.
        deleted = title.get(CHANGE, title["withdrawn"]) == ChangeType.DELETED
        day = entered.get(title["package_id"], today)
        return brief_records.brief_record(number, offers, day, deleted=deleted), offers

    source = Offers(table, brief_records.VALUES | {"withdrawn": either("withdrawn", ChangeType.DELETED, "")})
    if not table.options.across_packages:
        yield from ([made(int(offer.values["id"]), [offer]) for offer in block] for block in source.blocks())
        return
    for titles in batched(grouped(table.rows), TITLES_AT_ONCE):
        blocks = source.blocks([pk for title in titles for pk in title.ids])
        by_id = {int(offer.values["id"]): offer for block in blocks for offer in block}
        yield [made(title.number, [by_id[pk] for pk in title.ids]) for title in titles]
