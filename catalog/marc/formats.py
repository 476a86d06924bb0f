"""The formats that records are written in. Each reads back as the same record."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from catalog.marc import marcjson, marcxml, mrk, stored
from catalog.marc.record import Record


@dataclass(frozen=True)
class Format:
    name: str
    label: str
    extension: str
    content_type: str
    write: Callable[[Record], bytes] | None = None  # None: the stored bytes are the format
    header: bytes = b""
    footer: bytes = b""

    def render(self, data: bytes) -> bytes:
        """One stored record in this format. For ISO 2709, check `stored.is_oversize` first."""
        if self.write:
            return self.write(stored.decode(data))
        if stored.is_oversize(data):
            raise ValueError("The record is too large for ISO 2709.")
        return data

    def document(self, records: Iterable[bytes]) -> bytes:
        """A whole small file of stored records."""
        return b"".join([self.header, *map(self.render, records), self.footer])


MARC = Format("marc", "MARC (ISO 2709, UTF-8)", "mrc", "application/marc")
MARCXML = Format(
    "marcxml",
    "MARCXML",
    "xml",
    "application/marcxml+xml",
    marcxml.write,
    marcxml.HEADER,
    marcxml.FOOTER,
)
JSON = Format("json", "MARC-in-JSON, a record a line", "jsonl", "application/x-ndjson", marcjson.write)
MRK = Format("mrk", "MarcEdit text (.mrk)", "mrk", "text/plain; charset=utf-8", mrk.write)
FORMATS = {format.name: format for format in (MARC, MARCXML, JSON, MRK)}
