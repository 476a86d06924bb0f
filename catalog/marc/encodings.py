"""Turn a record's bytes into text. Leader/09 is wrong too often to be trusted, so the bytes decide."""

import re
from contextlib import suppress

from catalog.marc import lookalikes, marc8
from catalog.marc.errors import UnknownEncodingError
from catalog.marc.lookalikes import MARC8, WINDOWS
from catalog.marc.marc8 import UNKNOWN
from catalog.marc.record import Field

ENCODINGS = {
    "": "Detect for each record (UTF-8 or MARC-8)",
    "utf-8": "UTF-8",
    "marc-8": "MARC-8",
    "cp1252": "Western European (Windows-1252, Latin-1)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (Latin-2)",
    "cp1251": "Cyrillic (Windows-1251)",
    "koi8-r": "Cyrillic (KOI8-R)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp1257": "Baltic (Windows-1257)",
    "cp874": "Thai (Windows-874)",
    "gb18030": "Simplified Chinese (GB 18030)",
    "big5": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
}
# Fewer could be damage to a record in the Latin script.
MIN_FOREIGN_WORDS = 2
LONGEST_QUOTED_WORD = 40

_FOREIGN_WORD = re.compile(rb"[\x80-\xff]{3,}")
_ASCII_BYTES = bytes(range(0x80))
# Windows-1252 read as Latin-1 differs only in these, so one table undoes either misreading.
_WINDOWS_TO_LATIN1 = {
    ord(character): byte for byte in range(0x80, 0xA0) if (character := bytes([byte]).decode("cp1252", "ignore"))
}
# MARC-8's acute, umlaut and macron as Latin-1 shows them, before a vowel.
_MARC8_AS_LATIN1 = re.compile("[âè][aeiouAEIOU]|å[aiouAIOU]")
# A quick look at UTF-8 for the signs of either misreading.
MAYBE_ENCODED_TWICE = re.compile(
    rb"\xc3(?:[\x82-\xaf](?:[\xc2\xc5\xc6\xcb]|\xe2[\x80\x82\x84])|[\xa2\xa5\xa8][aeiouAEIOU])"
)


def choose(data: bytes, named: str, repairs: list[str], *, claims_utf8: bool, of_file: str) -> str:
    """The encoding of one record, as a key of ENCODINGS. `named` is the user's, and `of_file` what the file suggests.

    Valid UTF-8 wins even over a named one, so that naming the code page of a few records cannot garble the rest.
    """
    if not named:
        return _detect(data, repairs, claims_utf8=claims_utf8, of_file=of_file)
    if named != "utf-8" and not data.isascii() and lookalikes.is_utf8(data):
        repairs.append(f"The record is in UTF-8, not {ENCODINGS[named]}, and was read as that.")
        return "utf-8"
    return named


def _detect(data: bytes, repairs: list[str], *, claims_utf8: bool, of_file: str) -> str:
    if data.isascii():
        if marc8.ESCAPE not in data:
            return "utf-8" if claims_utf8 else MARC8
    elif _is_mostly_utf8(data):
        if not claims_utf8:
            repairs.append("The record is marked as MARC-8 but is in UTF-8, and was read as that.")
        return "utf-8"
    elif marc8.ESCAPE not in data:
        signs = lookalikes.signs(data)
        if of_file != MARC8 or signs.windows or (signs.accents and not signs.marc8):
            return _best_guess(data, signs, repairs, claims_utf8=claims_utf8, of_file=of_file)
    if claims_utf8:
        repairs.append("The record is marked as UTF-8 but is in MARC-8, and was read as that.")
    return MARC8


def _is_mostly_utf8(data: bytes) -> bool:
    text = data.decode(errors="replace")
    invalid = text.count(UNKNOWN) - data.count(UNKNOWN.encode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    return valid >= invalid


def _best_guess(data: bytes, signs: lookalikes.Signs, repairs: list[str], *, claims_utf8: bool, of_file: str) -> str:
    """For bytes that are not UTF-8 and not plainly MARC-8. The file settles it, unless the record clearly differs."""
    is_mostly_odd = signs.windows * 3 > len(data.translate(None, _ASCII_BYTES))
    if is_mostly_odd and len(_FOREIGN_WORD.findall(data)) >= MIN_FOREIGN_WORDS:
        raise UnknownEncodingError("The text is neither UTF-8 nor MARC-8. Import the file again and name its encoding.")
    word = lookalikes.doubtful_word(data)[:LONGEST_QUOTED_WORD]
    readings = [f"MARC-8 (“{marc8.decode(word)}”)", f"Windows-1252 (“{word.decode('cp1252', 'replace')}”)"]
    lean = {WINDOWS: 2, MARC8: 0, "": int(claims_utf8 or signs.accents > signs.marc8)}[of_file]
    is_windows = signs.windows + lean > signs.marc8
    chosen, other = reversed(readings) if is_windows else readings
    repairs.append(
        f"The encoding is uncertain, and the record was read as {chosen}, not {other}. "
        "If that is wrong, import it again and name its encoding."
    )
    return WINDOWS if is_windows else MARC8


def decode(data: bytes, encoding: str, place: str, repairs: list[str]) -> str:
    """Decode, putting U+FFFD for what cannot be, and reporting that as happening in `place`."""
    text = marc8.decode(data) if encoding == "marc-8" else data.decode(encoding, "replace")
    if UNKNOWN in text and (lost := _lost(data, text)):
        repairs.append(
            f"{place}: bytes that are not valid in {ENCODINGS[encoding]} were replaced by {UNKNOWN} ({lost} in all)."
        )
    return text


def _lost(data: bytes, text: str) -> int:
    """The replacement characters that we made, as against those that were in the file."""
    return text.count(UNKNOWN) - data.count(UNKNOWN.encode())


def decoded_again(fields: list[Field]) -> list[Field] | None:
    """The fields with a second round of encoding undone, or None when they show none."""
    foreign = "\x1e".join([content for _, content in fields if not content.isascii()])
    if not MAYBE_ENCODED_TWICE.search(foreign.encode()):
        return None
    try:
        data = _misread_bytes(foreign)
    except UnicodeEncodeError:
        data = b""
    if len(_MARC8_AS_LATIN1.findall(data.decode("latin-1"))) > 1 and not lookalikes.signs(data).windows:
        return [(tag, marc8.decode(_misread_bytes(content))) for tag, content in fields]
    repaired = [(tag, _utf8_again(content)) for tag, content in fields]
    return repaired if repaired != fields else None


def _misread_bytes(text: str) -> bytes:
    return text.translate(_WINDOWS_TO_LATIN1).encode("latin-1")


def _utf8_again(text: str) -> str:
    if not text.isascii():
        with suppress(UnicodeError):
            return _misread_bytes(text).decode()
    return text
