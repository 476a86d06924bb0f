"""What a format is. It knows nothing of requests, queues or storage."""

import io
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, ClassVar
from uuid import uuid4

from django.db.models import QuerySet

from changes.types import ChangeType
from common.spreadsheet import CsvWriter
from common.text import file_name_part
from exports.eholdings.offers import Offer
from exports.eholdings.selection import Selection
from exports.eholdings.tables import Options, Table
from holdings.effective import readable
from holdings.kbart.header import CHANGE_COLUMN
from holdings.models import Holding

DEFAULT_FORMAT = "csv"
# The key of the field with which a table of changes begins: NEW, MODIFIED or DELETED.
CHANGE = CHANGE_COLUMN
PROBLEMS_ENDING = "_problems.csv"
PROBLEM_HEADINGS = ("Title", "Package", "Value", "Problem")


@dataclass
class Sink:
    """Where a file goes, and the tally of what went into it."""

    out: IO[bytes]
    scratch: Path
    # Called after each block with the number of packages or holdings in it.
    on_block: Callable[[int], None] = lambda count: None
    titles: int = 0
    packages: int = 0
    # What the format could not carry, written in `scratch`, by the ending that its name should have.
    side_files: dict[str, Path] = field(default_factory=dict)
    # How many lines the file of problems has.
    problems: int = 0

    def append(self, ending: str, data: bytes, start: bytes = b"") -> None:
        """Add to a side file, which begins with `start`."""
        with self.side_files.setdefault(ending, self.scratch / uuid4().hex).open("ab") as out:
            out.write(data if out.tell() else start + data)

    def report(self, offers: Iterable[Offer]) -> None:
        """List these holdings' problems in a side file."""
        rows = [
            (offer.values["publication_title"], offer.values["package__name"], *problem)
            for offer in offers
            if offer.problems and offer.values.get(CHANGE) != ChangeType.DELETED
            for problem in dict.fromkeys(offer.problems)
        ]
        if rows:
            lines = io.BytesIO()
            writer = CsvWriter(lines, bom=not self.problems)
            for row in rows if self.problems else [PROBLEM_HEADINGS, *rows]:
                writer.write_row(row)
            self.append(PROBLEMS_ENDING, lines.getvalue())
            self.problems += len(rows)

    def wrote(self, table: Table, count: int) -> None:
        if table.has_titles:
            self.titles += count
        else:
            self.packages += count
        self.on_block(count)


class Format:
    name: ClassVar[str]
    label: ClassVar[str]
    extension: ClassVar[str]
    # Why the field picker does not apply, for a format whose columns are fixed.
    fixed_fields: ClassVar[str] = ""
    # Whether it has no way to put all packages in one file.
    file_per_package: ClassVar[bool] = False
    # Whether it can say what became of an item, and so serve a change stream.
    marks_changes: ClassVar[bool] = True
    # How many titles it writes in a few seconds. More make a large job.
    quick_titles: ClassVar[int] = 20_000

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        raise NotImplementedError

    def is_for_readers(self, as_supplied: bool) -> bool:
        """Whether it leaves out the titles that readers do not get."""
        return False

    def titles_read(self, selection: Selection) -> int:
        """An upper bound on the titles to read. They are counted only if the export could be large."""
        most = selection.most_titles()
        return selection.count_titles() if most > self.quick_titles else most

    def titles(self, selection: Selection) -> QuerySet[Holding]:
        holdings = selection.holding_rows()
        return readable(holdings) if self.is_for_readers(selection.as_supplied) else holdings

    def files(self, selection: Selection, moment: datetime) -> dict[str, list[Table]]:
        """The tables of each file, by its name."""
        name = file_name_part(selection.subject)
        files = {}
        if selection.package_fields and not selection.holding:
            files[self.file_name(moment, name, "packagedetails")] = [selection.package_table()]
        if selection.title_fields or selection.holding:
            ending = "titledetails" if selection.holding else "packagetitles"
            files[self.file_name(moment, name, ending)] = [selection.title_table()]
        return files

    def file_name(self, moment: datetime, name: str, ending: str) -> str:
        return f"{moment:%Y_%m_%d_%H_%M_%S}_{name}_{ending}.{self.extension}"

    def preview(self, table: Table) -> list[list[str]]:
        """The headings and rows of a short table."""
        with table.cells() as blocks:
            return [table.headings, *(row for block in blocks for row in block)]


class FixedFormat(Format):
    """A standard's own layout of titles, for a link resolver or a catalogue."""

    def is_for_readers(self, as_supplied: bool) -> bool:
        return not as_supplied

    def files(self, selection: Selection, moment: datetime) -> dict[str, list[Table]]:
        options = Options(selection.as_supplied, selection.proxied, selection.joins_packages)
        return {
            name: [Table(self.titles(part).order_by("sort_title", "pk"), [], options)]
            for name, part in self.parts(selection, moment).items()
        }

    def parts(self, selection: Selection, moment: datetime) -> dict[str, Selection]:
        """What each file holds, by its name."""
        parts = {file_name_part(selection.subject): selection} if selection.joins_packages else selection.per_package()
        return {self.file_name(moment, name, self.name): part for name, part in parts.items()}


FORMATS: dict[str, Format] = {}


def register(kind: type[Format]) -> type[Format]:
    """Offer a format in the dialog, the command, the API and change streams, which list them by label."""
    formats = sorted([*FORMATS.values(), kind()], key=lambda each: each.label)
    FORMATS.clear()
    FORMATS.update({each.name: each for each in formats})
    return kind
