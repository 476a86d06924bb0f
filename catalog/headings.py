r"""The headings of authority records: their types, their text and the keys that they file under.

>>> heading_text(" 0\x1faKings and rulers\x1fvDrama.")
'Kings and rulers--Drama.'
>>> heading_key("650", " 0\x1faKings and rulers\x1fvDrama.")
'skings and rulers drama'
"""

import re
import unicodedata

from catalog.folding import SEPARATOR, fold
from catalog.marc.record import DELIMITER, Record, first_value

NAME_TITLE = "w"
# A type's letter begins its keys, so that one index serves a browse of any one type.
HEADING_TYPES = {
    "p": "Personal name",
    "c": "Corporate name",
    "m": "Meeting name",
    NAME_TITLE: "Name and title",
    "u": "Uniform title",
    "e": "Named event",
    "t": "Chronological term",
    "s": "Topical term",
    "g": "Geographic name",
    "f": "Genre or form",
    "i": "Medium of performance",
    "x": "General subdivision",
    "z": "Geographic subdivision",
    "y": "Chronological subdivision",
    "v": "Form subdivision",
}
_TYPE_BY_TAG_ENDING = {
    "00": "p",
    "10": "c",
    "11": "m",
    "30": "u",
    "47": "e",
    "48": "t",
    "50": "s",
    "51": "g",
    "55": "f",
    "62": "i",
    "80": "x",
    "81": "z",
    "82": "y",
    "85": "v",
}
_NAME_TYPES = frozenset("pcm")
_TITLE_SUBFIELD = DELIMITER + "t"

AUTHORISED, SEE_FROM, SEE_ALSO = "1", "4", "5"
HEADING_TAGS = frozenset(first + ending for first in (AUTHORISED, SEE_FROM, SEE_ALSO) for ending in _TYPE_BY_TAG_ENDING)
LONGEST_KEY = 600  # bytes

# $i, $w and the numbered subfields say something about a heading and are no part of it.
_ABOUT_THE_HEADING = rf"\x1f[iw0-9][^\x1f{SEPARATOR}]*"
_CODES = re.compile(rf"{_ABOUT_THE_HEADING}|\x1f[^\x1f{SEPARATOR}]?")

THESAURI = {
    "a": "lcsh",
    "b": "lcshac",
    "c": "mesh",
    "d": "nal",
    "k": "cash",
    "r": "aat",
    "s": "sears",
    "v": "rvm",
}


def heading_type(tag: str, content: str) -> str:
    """The letter of a heading's type, in an authority or a bib; "" for a field that has none."""
    letter = _TYPE_BY_TAG_ENDING.get(tag[1:], "")
    return NAME_TITLE if letter in _NAME_TYPES and _TITLE_SUBFIELD in content else letter


def heading_text(content: str) -> str:
    text = ""
    for piece in content.split(DELIMITER)[1:]:
        code = piece[:1]
        if code not in "iw0123456789":
            joint = "" if not text else "--" if code in "vxyz" else " "
            text = f"{text}{joint}{piece[1:].strip()}"
    return unicodedata.normalize("NFC", text)


def bare_headings(contents: list[str]) -> str:
    """The words of several headings, without their codes and with a separator between them."""
    return _CODES.sub(" ", SEPARATOR.join([content[2:] for content in contents]))


def filing_key(letter: str, folded: bytes) -> bytes:
    key = letter.encode() + b" ".join(folded.split())
    return key if len(key) <= LONGEST_KEY else key[:LONGEST_KEY].decode(errors="ignore").encode()


def heading_key(tag: str, content: str) -> str:
    """The type's letter and the folded words.

    It is looser than NACO comparison, which keeps the first comma and the subfield boundaries,
    because someone who browses types neither.
    """
    return filing_key(heading_type(tag, content), fold(bare_headings([content]))).decode()


def thesaurus(record: Record, fixed_field: str) -> str:
    """The subject vocabulary by 008/11, as a code for $2; "" when the record names none."""
    code = fixed_field[11:12]
    if code == "z":
        return (first_value(record.first("040") or "", "f") or "").strip().lower()[:40]
    return THESAURI.get(code, "")


def vocabulary(thesaurus: str, source_file: str) -> str:
    """A name file is no vocabulary of subjects, but any other source file stands in for a missing 008/11."""
    return thesaurus or ("" if source_file == "naf" else source_file)


def is_doubtful(fixed_field: str) -> bool:
    """Whether several people share the name (008/32), or the 1XX is only a reference or a node label (008/09)."""
    return fixed_field[32:33] == "b" or fixed_field[9:10] in ("b", "c", "e", "g")
