"""What a format is. It knows nothing of requests, queues or storage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import IO, ClassVar

from common.text import file_name_part
from exports.eholdings.selection import Selection
from exports.eholdings.tables import Table
from holdings.kbart.header import CHANGE_COLUMN

DEFAULT_FORMAT = "csv"
# The key of the field with which a table of changes begins: NEW, MODIFIED or DELETED.
CHANGE = CHANGE_COLUMN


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
    file_per_package: ClassVar[bool] = False
    # Whether it can say what became of an item, and so serve a change stream.
    marks_changes: ClassVar[bool] = True
    # How many titles it writes in a few seconds. More make a large job.
    quick_titles: ClassVar[int] = 20_000

    def write(self, tables: Sequence[Table], sink: Sink) -> None:
        raise NotImplementedError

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
    """A standard's own layout of titles, with a file for each package."""

    file_per_package = True

    def files(self, selection: Selection, moment: datetime) -> dict[str, list[Table]]:
        return {
            self.file_name(moment, name, self.name): [Table.of(part.holding_rows())]
            for name, part in selection.per_package().items()
        }


FORMATS: dict[str, Format] = {}


def register(kind: type[Format]) -> type[Format]:
    """Offer a format in the dialog, the command, the API and change streams, which list them by label."""
    formats = sorted([*FORMATS.values(), kind()], key=lambda each: each.label)
    FORMATS.clear()
    FORMATS.update({each.name: each for each in formats})
    return kind
