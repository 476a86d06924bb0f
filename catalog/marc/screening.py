"""Which ISO 2709 records can be stored just as they came. Nearly all can, so they are examined many at a time.

The others go through `reading.parse`, which would find nothing to repair in these.
"""

import re

import numpy as np
from numpy.typing import NDArray

from catalog.marc import encodings
from catalog.marc.framing import Frame
from catalog.marc.stored import ENTRY_SIZE, LEADER_SIZE, MAX_RECORD_SIZE

Numbers = NDArray[np.intp]
Flags = NDArray[np.bool_]

_RECORD_END, _FIELD_END, _DELIMITER = 0x1D, 0x1E, 0x1F
_NONCHARACTER = re.compile(rb"\xef\xbf[\xbe\xbf]")


def _allowed(pattern: bytes) -> Flags:
    return np.array([bool(re.fullmatch(pattern, bytes([byte]))) for byte in range(256)])


# A tag with an L might be LDR, which has to be renamed.
_CODE, _INDICATOR, _IN_TAG = map(_allowed, (rb"[!-~]", rb"[ -\[\]-~]", rb"[0-9A-KM-Za-z]"))
_LEADER_CODES = (5, 6, 7, 8, 17, 18, 19)
_LEADER_CONSTANTS = {9: "a", 10: "2", 11: "2", 20: "4", 21: "5", 22: "0", 23: "0"}


def clean_forms(frames: list[Frame], encoding: str) -> list[bytes | None]:
    """The stored form of each frame that is ISO 2709 in UTF-8 and needs no repair at all."""
    records = [_as_utf8(frame, encoding) for frame in frames]
    if not any(records):
        return [None] * len(records)
    run = _Run(records)
    return [data if is_sound else None for data, is_sound in zip(records, run.are_sound().tolist(), strict=True)]


def _as_utf8(frame: Frame, encoding: str) -> bytes:
    """Empty if the text needs a closer look. A brace or an ampersand may begin a character reference."""
    data = frame.data
    if frame.format != "marc" or len(data) > MAX_RECORD_SIZE or 0x7B in data or (0x26 in data and b"&#" in data):
        return b""
    if data.isascii():
        return b"%ba%b" % (data[:9], data[10:]) if data[9:10] == b" " else data
    if encoding not in ("", "utf-8") or encodings.MAYBE_ENCODED_TWICE.search(data) or _NONCHARACTER.search(data):
        return b""
    try:
        data.decode()
    except UnicodeDecodeError:
        return b""
    return data


class _Run:
    """Records laid end to end. Every position is counted from the start of the first."""

    def __init__(self, records: list[bytes]) -> None:
        self.data = np.frombuffer(b"".join(records), np.uint8)
        self.sizes = np.array([*map(len, records)])
        self.ends = self.sizes.cumsum()
        self.starts = self.ends - self.sizes
        marks = np.flatnonzero(self.data < ord(" "))
        kinds = self.data[marks]
        self.terminators, self.delimiters = marks[kinds == _FIELD_END], marks[kinds == _DELIMITER]
        self.other_controls = marks[kinds < _FIELD_END]
        # A record's first terminator ends its directory, and each of the others a field.
        self.first_terminators = self.terminators.searchsorted(self.starts)
        self.field_counts = self.terminators.searchsorted(self.ends) - self.first_terminators - 1
        self.bases = LEADER_SIZE + ENTRY_SIZE * self.field_counts + 1

    def are_sound(self) -> Flags:
        sound = self._have_sound_frames()
        sound[self._owners_of_bad_fields(self.field_counts * sound)] = False
        without_code = self.delimiters[~_CODE[self._at(self.delimiters + 1)]]
        sound[self.ends.searchsorted(without_code, side="right")] = False
        return sound

    def _have_sound_frames(self) -> Flags:
        """The leader, and the marks that end the directory and the record."""
        sound: Flags = (self.field_counts > 0) & (_between(self.other_controls, self.starts, self.ends) == 1)
        sound &= (self._at(self.ends - 2) == _FIELD_END) & (self._at(self.ends - 1) == _RECORD_END)
        sound &= self._at(self.starts + self.bases - 1) == _FIELD_END
        sound &= self._reads(self.starts, 5, self.sizes) & self._reads(self.starts + 12, 5, self.bases)
        for place in _LEADER_CODES:
            sound &= _INDICATOR[self._at(self.starts + place)]
        sound &= self._at(self.starts + 6) != ord(" ")
        for place, character in _LEADER_CONSTANTS.items():
            sound &= self._at(self.starts + place) == ord(character)
        return sound

    def _owners_of_bad_fields(self, counts: Numbers) -> Numbers:
        owners = np.arange(len(counts)).repeat(counts)
        numbers = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
        before = self.first_terminators[owners] + numbers
        starts, ends = self.terminators[before] + 1, self.terminators[before + 1] + 1
        entries = self.starts[owners] + LEADER_SIZE + ENTRY_SIZE * numbers
        first, second, third = (self._at(entries + place) for place in range(3))
        sound = _IN_TAG[first] & _IN_TAG[second] & _IN_TAG[third] & self._reads(entries + 3, 4, ends - starts)
        sound &= self._reads(entries + 7, 5, starts - (self.starts + self.bases)[owners])
        backslashes = np.flatnonzero(self.data == ord("\\"))
        sound &= np.where(
            (first == ord("0")) & (second == ord("0")),
            _between(self.delimiters, starts, ends) + _between(backslashes, starts, ends) == 0,
            _INDICATOR[self._at(starts)] & _INDICATOR[self._at(starts + 1)] & (self._at(starts + 2) == _DELIMITER),
        )
        # A record with neither an 008 nor a 245 may be UNIMARC.
        tags = first.astype(np.int32) << 16 | second.astype(np.int32) << 8 | third
        is_marc21 = np.zeros(len(counts), bool)
        is_marc21[owners[(tags == int.from_bytes(b"008")) | (tags == int.from_bytes(b"245"))]] = True
        sound &= is_marc21[owners] | ((tags != int.from_bytes(b"100")) & (tags != int.from_bytes(b"200")))
        return owners[~sound]

    def _at(self, positions: Numbers) -> NDArray[np.uint8]:
        return self.data.take(positions, mode="clip")

    def _reads(self, positions: Numbers, width: int, expected: Numbers) -> Flags:
        """Whether the digits from each position on are the number that is expected there."""
        value, are_digits = np.zeros_like(positions), np.ones(len(positions), bool)
        for place in range(width):
            digits = self._at(positions + place) - np.uint8(ord("0"))
            value, are_digits = value * 10 + digits, are_digits & (digits < 10)
        return are_digits & np.equal(value, expected)


def _between(positions: Numbers, starts: Numbers, ends: Numbers) -> Numbers:
    """How many of the positions lie in each range."""
    return positions.searchsorted(ends) - positions.searchsorted(starts)
