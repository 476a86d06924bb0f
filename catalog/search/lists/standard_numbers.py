"""ISBNs, ISSNs and OCLC numbers as vendors and selectors write them, and the match keys to look for.

`kind` is what the list says that it holds, or "". Unless it says, an ISBN or ISSN must pass its check.
"""

import re

from stdnum import isbn, issn

from catalog import keys
from catalog.keys import KeySpec
from catalog.normalisers import OCLC_AGENCY, oclc

Key = tuple[KeySpec, str]

_LABELLED = re.compile(r"(?:urn:)?e?-?(isbn|issn|oclc|ocn(?=[ :#]))(?:-?1[03](?=[ :]))?[ :#]*(.+)", re.IGNORECASE)
_DASHES = dict.fromkeys(range(0x2010, 0x2016), "-")


def current_keys(text: str, kind: str) -> list[Key]:
    number, kind = _unlabelled(text, kind)
    compact = re.sub(r"[- ]|\(.*", "", number)
    found = []
    if kind == "isbn" or (not kind and isbn.is_valid(compact) and len(compact) >= 10):
        found.append((keys.ISBN, keys.ISBN.normalise(_padded(compact, 10))))
    if kind == "issn" or (not kind and issn.is_valid(compact)):
        found.append((keys.ISSN, keys.ISSN.normalise(_padded(compact, 8))))
    found.append((keys.SYSTEM_NUMBER, _oclc_number(number, kind)))
    return [(spec, value) for spec, value in found if value]


def former_keys(text: str, kind: str) -> list[Key]:
    """OCLC's number for a record that it has since merged into another."""
    return [(keys.FORMER_NUMBER, value)] if (value := _oclc_number(*_unlabelled(text, kind))) else []


def _padded(number: str, length: int) -> str:
    """With the zeros that a spreadsheet drops. An empty cell must not become the placeholder that has only zeros."""
    return number.zfill(length) if number.isdecimal() and number.strip("0") else number


def _unlabelled(text: str, kind: str) -> tuple[str, str]:
    text = text.translate(_DASHES)
    if labelled := _LABELLED.fullmatch(text):
        named = labelled[1].lower().replace("ocn", "oclc")
        return labelled[2] if kind in ("", named) else "", named
    return text, kind


def _oclc_number(number: str, kind: str) -> str:
    return oclc(OCLC_AGENCY + number if number.isdecimal() else number) if kind in ("", "oclc") else ""
