r"""The headings of a bib, cut down to what an authority can vouch for.

>>> identify("700", "1 \x1faKirby, Jack,\x1feartist.")[1]
'100names\x1faKirby, Jack'

That text, which is an authority's tag, a vocabulary and subfields, is the same in every bib that has
the heading. Its hash is the heading's id, so a bib can name its headings without asking the database.
"""

import re
import struct
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from unicodedata import normalize

from msgspec import Struct

from catalog.folding import SEPARATOR, SEPARATOR_BYTE, without_accents, without_punctuation
from catalog.headings import HEADING_TYPES, filing_key, heading_text, heading_type
from catalog.marc.record import DELIMITER, Record, first_value, values

# The vocabulary of main, added and series entries, and of a subject that does not say what its own is.
NAMES, UNKNOWN = "names", "?"
SUBDIVISIONS = "vxyz"
# The thesauri that leave names and places to LC's name file.
NAME_FILE_USERS = ("lcsh", "lcshac", "mesh", "nal", "cash")
SUBDIVISION_TAGS = {"x": "180", "z": "181", "y": "182", "v": "185"}
UNIFORM_TITLE, SERIES_STATEMENT, JURISDICTION, PLACE = "240", "440", "151", "181"
END_PUNCTUATION = " .,;:"

_NAME_CODES = {"00": "abcdfgjklmnopqrst", "10": "abcdfgklmnoprst", "11": "acdefgklnpqst", "30": "adfgklmnoprst"}
_TERM_CODES = {"47": "acdg", "48": "a", "50": "abg", "51": "ag", "55": "a"}
# The subfields that make up the heading in each linkable field. The others are the bib's own.
HEADING_CODES = {
    **{first + ending: codes for first in "178" for ending, codes in _NAME_CODES.items()},
    **{"6" + ending: codes + SUBDIVISIONS for ending, codes in (_NAME_CODES | _TERM_CODES).items()},
    UNIFORM_TITLE: "adfgklmnoprs",
    SERIES_STATEMENT: "anp",
}
_AUTHORITY_TAGS = {tag: "1" + tag[1:] for tag in HEADING_CODES} | {SERIES_STATEMENT: "130"}
_NAME_TAGS = frozenset(tag for tag in HEADING_CODES if tag[1:] in ("00", "10", "11"))
# Each takes the other subfields, and any empty ones, out of a field.
_WITHOUT_OTHERS = {tag: re.compile(f"\x1f(?![{codes}][^\x1f])[^\x1f]*").sub for tag, codes in HEADING_CODES.items()}
_BY_SECOND_INDICATOR = {"0": "lcsh", "1": "lcshac", "2": "mesh", "3": "nal", "4": "", "5": "cash", "6": "rvm"}
_BY_SOURCE = {"naf": NAMES, "lcnaf": NAMES, "local": ""}
_PARTS = re.compile(f".[^\x1f]*+(?:\x1f(?![{SUBDIVISIONS}])[^\x1f]*+)*+", re.S).findall
_SUBDIVISION_STARTS = [DELIMITER + code for code in SUBDIVISIONS]
_has_qualifier = re.compile(r"\x1f[bcdgjq][^\x1f]*\w").search
# Titles that any author may have.
_COLLECTIVE = "works|selections|poems|plays|novels|short stories|essays|correspondence|speeches|prose works|songs"
_is_collective = re.compile(rf"(?:{_COLLECTIVE})\W*(?:\x1f|$)", re.I).match
_without_codes = re.compile("\x1f.").sub
_new_hash, _as_id = blake2b(digest_size=8).copy, struct.Struct("!q").unpack

Identified = tuple[int, str]


def identify(tag: str, content: str) -> Identified | None:
    """The id and text of the heading in a field."""
    heading = _WITHOUT_OTHERS[tag]("", content)[2:].rstrip(END_PUNCTUATION)
    if len(heading) < 3:
        return None
    if "\x1f2" in content:  # $2 overrides the second indicator, which is often left at 0.
        source = (first_value(content, "2") or "").partition("/")[0].strip(END_PUNCTUATION).lower()
        vocabulary = _BY_SOURCE.get(source, source or UNKNOWN)
    else:
        vocabulary = _BY_SECOND_INDICATOR.get(content[1], UNKNOWN) if tag[0] == "6" else NAMES
    text = f"{_AUTHORITY_TAGS[tag]}{vocabulary}{heading}"
    if "\x1f0" in content:
        text += "".join([f"\x1f0{value.strip(END_PUNCTUATION)}" for value in values(content, "0")])
    return hashed(text if text.isascii() else normalize("NFC", text))


def hashed(text: str) -> Identified:
    digest = _new_hash()
    digest.update(text.encode())
    return _as_id(digest.digest())[0], text


def whole_heading(record: Record, tag: str, content: str) -> Identified | None:
    return _name_and_title(record, content) if tag == UNIFORM_TITLE else identify(tag, content)


def name_alone(tag: str, content: str) -> Identified | None:
    if tag not in _NAME_TAGS or "\x1ft" not in content:
        return None
    name, _, title = content.partition("\x1ft")
    source = first_value(title, "2")
    return identify(tag, name if source is None else f"{name}\x1f2{source}")


def located_headings(record: Record) -> dict[int, Identified]:
    """Each heading, by the position of its field."""
    fields = enumerate(record.fields)
    return {n: found for n, field in fields if field[0] in HEADING_CODES and (found := whole_heading(record, *field))}


def without_article(title: str, nonfiling: str) -> str:
    """The title less its nonfiling characters, or "" if there are none or they end inside a word."""
    if nonfiling not in "123456789":
        return ""
    letters, count = normalize("NFD", title), int(nonfiling)
    if count >= len(letters) or letters[count - 1].isalnum():
        return ""
    return normalize("NFC", letters[count].upper() + letters[count + 1 :])


def _name_and_title(record: Record, title: str) -> Identified | None:
    """A 240 is a heading only together with the name in the main entry."""
    for tag, content in record.fields:
        if tag in ("100", "110", "111"):
            name = _WITHOUT_OTHERS[tag]("", content)[2:].rstrip(END_PUNCTUATION)
            return identify(tag, f"  {name}." + title[2:].replace("\x1fa", "\x1ft", 1)) if "\x1fa" in title else None
    return None


def kind_of(tag: str, content: str) -> str:
    """A heading's type: the end of its tag, and whether a name goes on to a title."""
    return tag[1:] + ("t" if tag[1:] != "30" and "\x1ft" in content else "")


def subdivided(content: str) -> list[str]:
    """The subfields of the main heading as one string, followed by each subdivision. An 18X has no main heading."""
    return _PARTS(content[2:] if content[2:4] in _SUBDIVISION_STARTS else content)


class BibHeading(Struct, gc=False):
    """A heading's text, taken apart. A depth is the number of subdivisions that are included."""

    tag: str
    vocabulary: str
    kind: str
    parts: list[str]
    identifiers: list[str]
    # The keys under which the catalogue files an authority for the heading at each depth.
    keys: list[str]

    @staticmethod
    def of(text: str) -> "BibHeading":
        return taken_apart([text])[0]

    def __str__(self) -> str:
        return heading_text("".join(self.parts))

    def content(self, depth: int) -> str:
        return "".join(self.parts[: depth + 1])

    @property
    def is_bare_name(self) -> bool:
        """A personal name with no dates or qualifier, which could be anyone's unless a distinctive title follows."""
        if self.tag != "100":
            return False
        name, _, title = self.parts[0].partition("\x1ft")
        return not _has_qualifier(name) and (not title or bool(_is_collective(title)))

    @property
    def is_subdivision(self) -> bool:
        return self.tag >= "180"

    @property
    def thesaurus(self) -> str:
        return "" if self.vocabulary in (NAMES, UNKNOWN) else self.vocabulary

    @property
    def type_label(self) -> str:
        return HEADING_TYPES[self.keys[0][0]]


def taken_apart(texts: Iterable[str]) -> list[BibHeading]:
    """Parse heading texts. All their words are folded in one call, for speed."""
    headings, letters = [], []
    all_parts: list[str] = []
    for text in texts:
        start = text.index(DELIMITER)
        content, *identifiers = text[start:].split("\x1f0")
        # The space stands for a subject's missing main heading.
        parts = _PARTS(" " + content if content[1] in SUBDIVISIONS and text < "18" else content)
        tag, vocabulary, kind, letter = _class_of(text[:start], "\x1ft" in parts[0])
        headings.append(BibHeading(tag, vocabulary, kind, parts, identifiers, []))
        letters.append(letter)
        all_parts += parts if content.isascii() else map(without_accents, parts)
    words = iter(without_punctuation(_without_codes(" ", SEPARATOR.join(all_parts))).split(SEPARATOR_BYTE))
    for heading, letter in zip(headings, letters, strict=True):
        so_far = b""
        for _ in heading.parts:
            so_far += next(words)
            heading.keys.append(filing_key(letter, so_far).decode())
    return headings


@lru_cache(maxsize=1024)
def _class_of(start: str, has_title: bool) -> tuple[str, str, str, str]:
    """From the start of a heading's text: its tag, vocabulary and kind, and the first letter of its keys."""
    tag, content = start[:3], "\x1ft" * has_title
    return tag, start[3:], kind_of(tag, content), heading_type(tag, content)
