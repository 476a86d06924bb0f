r"""The headings of a bib, cut down to what an authority can vouch for.

>>> list(headings_of(Record(BIB_LEADER, [("700", "1 \x1faKirby, Jack,\x1feartist.")])).values())
['100names\x1faKirby, Jack']

That text, which is an authority's tag, a vocabulary and subfields, is the same in every bib that has
the heading. Its hash is the heading's id, so a bib can name its headings without asking the database.
"""

import re
import struct
from hashlib import blake2b
from unicodedata import normalize

from catalog.folding import SEPARATOR, SEPARATOR_BYTE, fold
from catalog.headings import HEADING_TYPES, filing_key, heading_text, heading_type
from catalog.marc.record import DELIMITER, Record, first_value, values

# The vocabulary of main, added and series entries, and of a subject that does not say what its own is.
NAMES, UNKNOWN = "names", "?"
SUBDIVISIONS = "vxyz"
UNIFORM_TITLE = "240"
END_PUNCTUATION = " .,;:"

_NAME_CODES = {"00": "abcdfgjklmnopqrst", "10": "abcdfgklmnoprst", "11": "acdefgklnpqst", "30": "adfgklmnoprst"}
_TERM_CODES = {"47": "acdg", "48": "a", "50": "abg", "51": "ag", "55": "a"}
# The subfields that make up the heading in each linkable field. The others are the bib's own.
HEADING_CODES = {
    **{first + ending: codes for first in "178" for ending, codes in _NAME_CODES.items()},
    **{"6" + ending: codes + SUBDIVISIONS for ending, codes in (_NAME_CODES | _TERM_CODES).items()},
    UNIFORM_TITLE: "adfgklmnoprs",
}
_NAME_TAGS = frozenset(tag for tag in HEADING_CODES if tag[1:] in ("00", "10", "11"))
# Each takes the other subfields, and any empty ones, out of a field.
_WITHOUT_OTHERS = {tag: re.compile(f"\x1f(?![{codes}][^\x1f])[^\x1f]*").sub for tag, codes in HEADING_CODES.items()}
_BY_SECOND_INDICATOR = {"0": "lcsh", "1": "lcshac", "2": "mesh", "3": "nal", "4": "", "5": "cash", "6": "rvm"}
_BY_SOURCE = {"naf": NAMES, "lcnaf": NAMES, "local": ""}
_PARTS = re.compile(f".[^\x1f]*(?:\x1f(?![{SUBDIVISIONS}])[^\x1f]*)*", re.S).findall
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
    if "\x1f2" in content:  # It outweighs the second indicator, which is often left at 0.
        source = (first_value(content, "2") or "").partition("/")[0].strip(END_PUNCTUATION).lower()
        vocabulary = _BY_SOURCE.get(source, source or UNKNOWN)
    else:
        vocabulary = _BY_SECOND_INDICATOR.get(content[1], UNKNOWN) if tag[0] == "6" else NAMES
    text = f"1{tag[1:]}{vocabulary}{heading}"
    if "\x1f0" in content:
        text += "".join([f"\x1f0{value.strip(END_PUNCTUATION)}" for value in values(content, "0")])
    if not text.isascii():
        text = normalize("NFC", text)
    digest = _new_hash()
    digest.update(text.encode())
    return _as_id(digest.digest())[0], text


def located_headings(record: Record) -> dict[int, Identified]:
    """Each heading, by the position of its field."""
    found = {}
    for position, (tag, content) in enumerate(record.fields):
        if tag in HEADING_CODES:
            heading = _name_and_title(record, content) if tag == UNIFORM_TITLE else identify(tag, content)
            if heading:
                found[position] = heading
    return found


def names_before_titles(record: Record) -> dict[int, Identified]:
    """The name in each name and title field, by position. It is a heading too, which links and is corrected alone."""
    found = {}
    for position, (tag, content) in enumerate(record.fields):
        if tag in _NAME_TAGS and "\x1ft" in content:
            name, _, title = content.partition("\x1ft")
            source = first_value(title, "2")
            if heading := identify(tag, name if source is None else f"{name}\x1f2{source}"):
                found[position] = heading
    return found


def headings_of(record: Record) -> dict[int, str]:
    headings = dict(located_headings(record).values())
    if "\x1ft" in "".join(headings.values()):
        headings.update(names_before_titles(record).values())
    return headings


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
    """The subfields of the main heading as one string, followed by each subdivision."""
    return _PARTS(content)


class BibHeading:
    """A heading's text, taken apart. A depth is the number of subdivisions that are included."""

    __slots__ = ("identifiers", "keys", "kind", "parts", "tag", "vocabulary")

    def __init__(self, text: str) -> None:
        start = text.index(DELIMITER)
        content, *self.identifiers = text[start:].split("\x1f0")
        tag = self.tag = text[:3]
        self.vocabulary = text[3:start]
        # The space stands for a missing main heading.
        parts = self.parts = _PARTS(" " + content if content[1] in SUBDIVISIONS else content)
        self.kind = kind_of(tag, parts[0])
        letter = heading_type(tag, parts[0])
        # The keys under which the catalogue files an authority for the heading at each depth.
        self.keys: list[str] = []
        so_far = b""
        for words in fold(_without_codes(" ", SEPARATOR.join(parts))).split(SEPARATOR_BYTE):
            so_far += words
            self.keys.append(filing_key(letter, so_far).decode())

    def __str__(self) -> str:
        return heading_text("".join(self.parts))

    def content(self, depth: int) -> str:
        return "".join(self.parts[: depth + 1])

    @property
    def is_bare_name(self) -> bool:
        """A personal name with no dates or qualifier, which could be anyone's unless a distinctive title follows."""
        name, _, title = self.parts[0].partition("\x1ft")
        return self.tag == "100" and not _has_qualifier(name) and (not title or bool(_is_collective(title)))

    @property
    def thesaurus(self) -> str:
        return "" if self.vocabulary in (NAMES, UNKNOWN) else self.vocabulary

    @property
    def type_label(self) -> str:
        return HEADING_TYPES[self.keys[0][0]]
