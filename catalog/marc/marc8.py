r"""MARC-8 to Unicode, over pymarc's tables.

pymarc's own converter drops what it cannot map; here that becomes U+FFFD and is reported.
As in MARC-8 itself, the text is decomposed: `b"Caf\xe2e"` gives "Cafe" and a combining acute.
"""

import codecs
import re
from functools import cache

from pymarc.marc8_mapping import CODESETS, ODD_MAP

UNKNOWN = "\ufffd"
ESCAPE = b"\x1b"
ASCII, ANSEL, EACC, GREEK, GREEK_SYMBOLS = b"BE1Sg"

# Sierra writes whole Greek words in the set that has only alpha, beta and gamma.
_SETS = CODESETS | {GREEK_SYMBOLS: CODESETS[GREEK] | CODESETS[GREEK_SYMBOLS]}
_MARKS = "".join({chr(point) for table in CODESETS.values() for point, combines in table.values() if combines})
# The limit is far above real text, and keeps a long run of marks from taking quadratic time.
_SOME_MARKS = f"[{_MARKS}]{{0,8}}"
_MARKS_THEN_LETTER = re.compile(f"([{_MARKS}]{_SOME_MARKS}+)([^\x1f])", re.DOTALL)
# MARC-8 writes a mark that spans two letters in halves; Unicode prefers one, between the letters.
_SPANNED = f"({_SOME_MARKS}+.{_SOME_MARKS}?)"
_HALVES = re.compile(f"\ufe20{_SPANNED}\ufe21|\ufe22{_SPANNED}\ufe23")
_REFERENCE = re.compile(r"&#[xX]([0-9A-Fa-f]{2,6});|\{[uU]\+?([0-9A-Fa-f]{4,6})\}")
_ESCAPE_SEQUENCE = re.compile(
    rb"\x1b(?:(?P<short>[gbps])|(?P<g1>\$?[)\-])!?(?P<g1_set>[1234BENQS])"
    rb"|(?:\$?[(,]|\$(?=1))!?(?P<g0_set>[1234BENQSgbp]))"
)
_WRITTEN_REFERENCE = re.compile(rb"(\{u[0-9A-Fa-f]{4}\})")
_GREEK_ACCENT = re.compile(rb"[\x21-\x27]")
# One three-byte character (the ideographic space ends in a blank), or any single byte.
_EACC_UNITS = re.compile(rb"[\x21-\x7f][\x20-\x7e]{2}|[\xa1-\xfe]{3}|.", re.DOTALL)


def decode(data: bytes) -> str:
    """Decode one field. Whatever has no meaning in MARC-8 becomes U+FFFD."""
    if ESCAPE in data:
        text = _with_escapes(data)
    else:
        text = data.decode() if data.isascii() else _single_byte(data, ASCII, ANSEL)
    # References come first, since one may be the letter that a MARC-8 mark belongs to.
    if references := "&#" in text or "{" in text:
        text = _REFERENCE.sub(_referenced_letter, text)
    if not text.isascii():
        text = _MARKS_THEN_LETTER.sub(lambda match: match[2] + match[1], text)
        if "\ufe21" in text or "\ufe23" in text:
            text = _HALVES.sub(_joined_halves, text)
    return decode_references(text) if references else text


def decode_references(text: str) -> str:
    """Decode `&#x2014;` and Sierra's `{u2014}`, the ways to write what MARC-8 lacks."""
    return _REFERENCE.sub(_referenced, text)


def _referenced(match: re.Match[str]) -> str:
    point = int(match[1] or match[2], 16)
    is_text = 0x20 <= point < 0xD800 or 0xE000 <= point <= 0xFFFD or 0x10000 <= point <= 0x10FFFF
    return chr(point) if is_text else match[0]


def _referenced_letter(match: re.Match[str]) -> str:
    """A mark written as a reference already follows its letter, so it must not be moved."""
    character = _referenced(match)
    return match[0] if character in _MARKS else character


def _joined_halves(match: re.Match[str]) -> str:
    return "\u0361" + match[1] if match[1] else "\u0360" + match[2]


def _with_escapes(data: bytes) -> str:
    g0, g1 = ASCII, ANSEL
    subfields = []
    for number, subfield in enumerate(data.split(b"\x1f")):
        code, value = (subfield[:1], subfield[1:]) if number else (b"", subfield)
        text, next_g0, next_g1 = _subfield(value, g0, g1)
        if UNKNOWN in text:
            # A lost escape must not garble the rest of the field.
            fresh, _, _ = _subfield(value, ASCII, ANSEL)
            text = min(text, fresh, key=lambda reading: reading.count(UNKNOWN))
            next_g0, next_g1 = ASCII, ANSEL
        g0, g1 = next_g0, next_g1
        subfields.append(_single_byte(code, ASCII, ANSEL) + text)
    return "\x1f".join(subfields)


def _subfield(data: bytes, g0: int, g1: int) -> tuple[str, int, int]:
    """The text, and the character sets in force at its end."""
    pieces = []
    position = 0
    for escape in _ESCAPE_SEQUENCE.finditer(data):
        pieces.append(_run(data[position : escape.start()], g0, g1))
        position = escape.end()
        if escape["g1"]:
            g1 = escape["g1_set"][0]
        else:
            g0 = (escape["g0_set"] or escape["short"].replace(b"s", b"B"))[0]
    pieces.append(_run(data[position:], g0, g1))
    return "".join(pieces), g0, g1


def _run(data: bytes, g0: int, g1: int) -> str:
    """Sierra writes its references in ASCII whichever set is in force."""
    if g0 == GREEK_SYMBOLS:  # and here its accents follow their letters, as references do
        data = _GREEK_ACCENT.sub(lambda mark: b"{u%04X}" % CODESETS[GREEK][mark[0][0]][0], data)
    pieces = _WRITTEN_REFERENCE.split(data)
    return "".join(piece.decode() if number % 2 else _characters(piece, g0, g1) for number, piece in enumerate(pieces))


def _characters(data: bytes, g0: int, g1: int) -> str:
    if EACC not in (g0, g1):
        return _single_byte(data, g0, g1)
    pieces = []
    for unit in _EACC_UNITS.findall(data):
        if len(unit) == 3 and (g0 if unit.isascii() else g1) == EACC:
            code = int.from_bytes(unit) & 0x7F7F7F
            point = CODESETS[EACC][code][0] if code in CODESETS[EACC] else ODD_MAP.get(code)
            pieces.append(chr(point) if point else UNKNOWN)
        else:
            pieces.append(_single_byte(unit, g0, g1))
    return "".join(pieces)


def _single_byte(data: bytes, g0: int, g1: int) -> str:
    return codecs.charmap_decode(data, "strict", _table(g0, g1))[0]


@cache
def _table(g0: int, g1: int) -> str:
    """The character for each of the 256 bytes. Any set may be put in either half."""

    def character(byte: int) -> str:
        if byte <= 0x20:
            return UNKNOWN if byte == ESCAPE[0] else chr(byte)
        if 0x80 <= byte <= 0xA0:
            entry = CODESETS[ANSEL].get(byte)
        else:
            table = _SETS[g0 if byte < 0x80 else g1]
            entry = table.get(byte) or (table.get(byte ^ 0x80) if byte & 0x7F > 0x20 else None)
        return chr(entry[0]) if entry else UNKNOWN

    return "".join(map(character, range(256)))
