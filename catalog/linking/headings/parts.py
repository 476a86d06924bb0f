r"""The shorter headings inside a field, each of which links, is reviewed and is corrected by itself.

>>> field = ("610", "10\x1faOhio.\x1fbMilitia\x1fxHistory.")
>>> list(headings_of(Record(BIB_LEADER, [field])).values())
['110lcsh\x1faOhio.\x1fbMilitia\x1fxHistory', '151names\x1faOhio', '180lcsh\x1fxHistory']

Every imported bib passes through here. Most fields have no parts, and the parts of the others repeat, so are cached.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from catalog.linking.headings import (
    END_PUNCTUATION,
    HEADING_CODES,
    JURISDICTION,
    NAME_FILE_USERS,
    NAMES,
    SERIES_STATEMENT,
    SUBDIVISION_TAGS,
    SUBDIVISIONS,
    UNIFORM_TITLE,
    UNKNOWN,
    hashed,
    name_alone,
    whole_heading,
    without_article,
)
from catalog.marc.record import DELIMITER, Record

# The subfields at which a name goes on to a subordinate unit, and a title to a part or an expression.
_SUBORDINATE = {"110": "b", "111": "e"}
_MEETING_QUALIFIERS = "ndc"
_TITLE_ADDITIONS = "fklops"
# Which indicator counts the nonfiling characters.
_NONFILING = {"130": 0, "630": 0, "730": 0, "830": 1, UNIFORM_TITLE: 1, SERIES_STATEMENT: 1}
# FAST establishes each subdivided heading whole.
_WITHOUT_SUBDIVISION_RECORDS = ("fast", UNKNOWN)
_first_subdivision = re.compile(f"\x1f[{SUBDIVISIONS}]").search


def _signs(tag: str) -> re.Pattern[str]:
    """Matches every field with this tag that has a shorter main heading, and few others."""
    if tag in _NONFILING:
        return re.compile(f"^.{{{_NONFILING[tag]}}}[1-9]|\x1f[n{_TITLE_ADDITIONS}]")
    return re.compile({"00": "\x1ft", "10": "^1|\x1f[bcdnt]", "11": "\x1f[cdent]"}[tag[1:]])


_MAY_BE_CUT = {tag: _signs(tag).search for tag in HEADING_CODES if tag in _NONFILING or tag[1:] < "30"}


class Part(NamedTuple):
    id: int
    text: str
    # How many of the field's heading subfields it stands for, from the first on. 0 for all before the subdivisions.
    length: int = 0
    # Or the number of the subdivision that it begins at, from 1.
    subdivision: int = 0
    # Or it is the name before $t.
    is_name: bool = False
    # It is another form of the whole heading, such as a title without its article, so the field's $0 applies to it.
    is_whole: bool = False


def headings_of(record: Record) -> dict[int, str]:
    """The text of each heading and of each part, by id."""
    found = {}
    for tag, content in record.fields:
        if tag in HEADING_CODES and (whole := whole_heading(record, tag, content)):
            found[whole[0]] = whole[1]
            for part in parts_of(tag, content, whole[1]):
                found[part[0]] = part[1]
    return found


def parts_of(tag: str, content: str, text: str) -> tuple[Part, ...]:
    """For a field and its heading's text: the shorter main headings, longest first, and then the subdivisions."""
    parts: tuple[Part, ...] = ()
    if tag in _MAY_BE_CUT and _MAY_BE_CUT[tag](content):
        parts = _main_parts(tag, content, text)
    if tag[0] == "6" and (found := _first_subdivision(text)):
        parts += _subdivisions(text[3 : text.index(DELIMITER)], text[found.start() :].partition("\x1f0")[0])
    return parts


def possible_parts(text: str) -> list[str]:
    """The texts of the shorter main headings that some field with this heading has, whatever its indicators."""
    tag, heading = "7" + text[1:3], text.partition("\x1f0")[0]
    if tag not in _MAY_BE_CUT:
        return []
    content = heading[heading.index(DELIMITER) :]
    return [*{part.text for first in "012345" for part in _main_parts(tag, f"{first} {content}", heading)}]


@lru_cache(maxsize=4096)
def _main_parts(tag: str, content: str, text: str) -> tuple[Part, ...]:
    heading, mark, identifiers = text.partition("\x1f0")
    found = _first_subdivision(heading)
    start, *pieces = heading[: found.start() if found else None].split(DELIMITER)
    codes = "".join(piece[:1] or " " for piece in pieces)
    title = 0 if start[:3] == "130" else codes.find("t") if "t" in codes else len(codes)
    # A 240's name is in another field.
    outside = title if tag == UNIFORM_TITLE else 0
    parts = []

    def add(start: str, length: int) -> None:
        is_all = length == len(pieces)
        shorter = DELIMITER.join([start, *pieces[:length]]).rstrip(END_PUNCTUATION)
        if is_all and not found:
            parts.append(Part(*hashed(shorter + mark + identifiers), is_whole=True))
        elif len(shorter) > len(start) + 2:
            parts.append(Part(*hashed(shorter), 0 if is_all else length - outside))

    if title < len(pieces):
        filed = without_article(pieces[title][1:], content[_NONFILING[tag]]) if tag in _NONFILING else ""
        if filed:
            pieces[title] = codes[title] + filed
            add(start, len(pieces))
        for length in range(len(pieces) - 1, title, -1):
            # After a comma, $n is the number of a piece of music and not of a part.
            if codes[length] in _TITLE_ADDITIONS or (codes[length] == "n" and not pieces[length - 1].endswith(",")):
                add(start, length)
    if name := name_alone(tag, content):
        parts.append(Part(*name, is_name=True))
    if start[:3] in _SUBORDINATE and tag != UNIFORM_TITLE:
        is_jurisdiction = start[:3] == "110" and content[0] == "1" and codes[:1] == "a"
        for length in _name_cuts(codes[:title], _SUBORDINATE[start[:3]]):
            if length > 1 or not is_jurisdiction:
                add(start, length)
        if is_jurisdiction:
            add(JURISDICTION + (NAMES if start[3:] in NAME_FILE_USERS else start[3:]), 1)
    return tuple(parts)


def _name_cuts(codes: str, subordinate: str) -> Iterator[int]:
    for length in range(len(codes) - 1, 0, -1):
        is_qualifier = codes[length] in _MEETING_QUALIFIERS and codes[length - 1] not in _MEETING_QUALIFIERS
        if is_qualifier or codes[length] == subordinate:
            yield length


@lru_cache(maxsize=16384)
def _subdivisions(vocabulary: str, subdivisions: str) -> tuple[Part, ...]:
    """Each subdivision with those after it, since one authority may cover several. A run of $z is one place."""
    if vocabulary in _WITHOUT_SUBDIVISION_RECORDS:
        return ()
    pieces = [piece for piece in subdivisions.split(DELIMITER) if piece and piece[0] in SUBDIVISIONS]
    parts = []
    for first, piece in enumerate(pieces):
        is_place = piece[0] == "z"
        if is_place and first and pieces[first - 1][0] == "z":
            continue
        end = next((n for n in range(first, len(pieces)) if (pieces[n][0] == "z") != is_place), None)
        text = DELIMITER.join([SUBDIVISION_TAGS[piece[0]] + vocabulary, *pieces[first:end]])
        if piece[1:].strip(END_PUNCTUATION):
            parts.append(Part(*hashed(text.rstrip(END_PUNCTUATION)), subdivision=first + 1))
    return tuple(parts)
