"""Ready-made collectors. Any callable that takes a batch of changes is one too."""

from collections.abc import Sequence
from typing import IO

from changes.types import Change
from common.spreadsheet import CsvWriter


class MemoryCollector:
    def __init__(self) -> None:
        self.changes: list[Change] = []

    def __call__(self, batch: Sequence[Change]) -> None:
        self.changes.extend(batch)


class CsvCollector:
    """Writes a row for each change to a binary file."""

    HEADINGS = ("Stream", "Item", "Kind", "Version", "Change", "Label", "Collection")

    def __init__(self, out: IO[bytes]) -> None:
        self._writer = CsvWriter(out)
        self._writer.write_row(self.HEADINGS)

    def __call__(self, batch: Sequence[Change]) -> None:
        for change in batch:
            self._writer.write_row(change)
