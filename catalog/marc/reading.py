"""Read MARC files in two steps, so that the costly one can be shared out and resumed.

for frame in frames(path):
    try:
        record, data, repairs = parse(frame)
    except RecordError as error:
        ...
"""

from contextlib import suppress
from typing import NamedTuple

from catalog.marc import encodings, iso2709, marc8, marcjson, marcxml, mrk, stored
from catalog.marc.encodings import ENCODINGS
from catalog.marc.errors import MalformedRecordError, NothingToLoadError, NotMarc21Error, RecordError
from catalog.marc.framing import Frame, frames, pack, unpack
from catalog.marc.record import Record
from catalog.marc.repairs import repair, summary

__all__ = ["ENCODINGS", "Frame", "NothingToLoadError", "Parsed", "RecordError", "frames", "pack", "parse", "unpack"]

_TEXT_READERS = {"marcxml": marcxml.read, "json": marcjson.read, "mrk": mrk.read}


class Parsed(NamedTuple):
    record: Record
    data: bytes  # the stored form, with any 999 ff that the record came with
    repairs: tuple[str, ...]


def parse(frame: Frame, encoding: str = "", repair_double_encoding: bool = False) -> Parsed:
    """Read one frame, or raise RecordError. `encoding` is a key of ENCODINGS."""
    if frame.problem:
        raise MalformedRecordError(frame.problem)
    repairs: list[str] = []
    if frame.format == "marc":
        record = iso2709.read(frame.data, encoding, repairs, frame.file_encoding)
    else:
        text = _text(frame, encoding, repairs)
        record = _TEXT_READERS[frame.format](text, frame.line, repairs)
    if _is_unimarc(record):
        raise NotMarc21Error(
            "This record is in UNIMARC, not MARC 21. Ask its supplier for MARC 21, or convert it first."
        )
    record = repair(record, repairs, undo_double_encoding=repair_double_encoding)
    data = stored.encode(record)
    return Parsed(Record(stored.leader_of(data), record.fields), data, summary(repairs))


def _is_unimarc(record: Record) -> bool:
    """UNIMARC has its title in 200, and in 100 the coded data that MARC 21 has in 008, starting with a date."""
    if record.first("008") is not None or record.first("245") is not None:
        return False
    return bool(record.values("200", "a")) or any(
        text[:8].isdigit() and len(text) > 8 for text in record.values("100", "a")
    )


def _text(frame: Frame, encoding: str, repairs: list[str]) -> str:
    """A record of a text format. Valid UTF-8 wins, since framing may have converted the file."""
    data = frame.data
    if marc8.ESCAPE not in data:
        with suppress(UnicodeDecodeError):
            return data.decode()
    encoding = encodings.choose(data, encoding, repairs, claims_utf8=True, of_file=frame.file_encoding)
    return encodings.decode(data, encoding, "The record", repairs)
