"""ISSNs and ISBNs as numbers, so that every spelling of one identifier compares equal."""

import re

from holdings.columns import VALUE_SEPARATOR

FIRST_ISBN = 978 * 10**10

_AFTER_ISBNS = 980 * 10**10
# Added to the first seven digits of an ISSN that ends in X.
_ISSNS_WITH_X = 10**8
_SEPARATORS = re.compile(r"[,;|]")
_MEDIUM = r"(?:e|p|print|online|electronic)"
# As in "eISSN", "ISSN (Online)", "ISSN-L" and "ISBN-13:", once their hyphens are gone.
_LABEL = rf"^\s*(?:{_MEDIUM}\s*)?IS[SB]N(?:L|1[03](?=[\s:])|\s*\({_MEDIUM}\))?"
_DECORATION = re.compile(_LABEL + r"|[\s:\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{EN DASH}]", re.IGNORECASE)


def identifier_key(text: str) -> int | None:
    """The number that stands for an ISSN or ISBN, or None for any other text.

    Check digits are not verified: vendors list wrong ones, and librarians search for what is listed.
    All zeros is vendors' filler for "none", which would join unrelated titles.
    """
    compact = text.replace("-", "")
    length = len(compact)
    if compact.isdecimal():
        if length == 8:
            return int(compact) or None
        if length == 13:
            return key if FIRST_ISBN <= (key := int(compact)) < _AFTER_ISBNS else None
    elif not (compact[:-1].isdecimal() and compact[-1] in "Xx"):
        plain = _DECORATION.sub("", compact)
        return identifier_key(plain) if plain != compact and len(plain) <= 13 else None
    if length == 8:
        return _ISSNS_WITH_X + int(compact[:7])
    return _as_isbn13(compact) if length == 10 and int(compact[:9]) else None


def _as_isbn13(isbn10: str) -> int:
    body = "978" + isbn10[:9]
    weighted = sum(map(int, body[::2])) + 3 * sum(map(int, body[1::2]))
    return int(body) * 10 + -weighted % 10


def read_identifiers(cell: str) -> tuple[str, str, list[int]]:
    """The ISSNs of a cell and its ISBNs, each as typed, and the keys of them all."""
    if not cell:
        return "", "", []
    if key := identifier_key(cell):
        return ("", cell, [key]) if key >= FIRST_ISBN else (cell, "", [key])
    found: dict[int, str] = {}
    for text in _SEPARATORS.split(cell):
        if key := identifier_key(text):
            found.setdefault(key, text.strip())
    issns = (text for key, text in found.items() if key < FIRST_ISBN)
    isbns = (text for key, text in found.items() if key >= FIRST_ISBN)
    return VALUE_SEPARATOR.join(issns), VALUE_SEPARATOR.join(isbns), list(found)
