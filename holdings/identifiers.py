"""ISSNs and ISBNs as numbers, so that every spelling of one identifier compares equal."""

import re
from typing import NamedTuple

from holdings.columns import VALUE_SEPARATOR

_SEPARATORS = re.compile(r"[,;|]")
_SHAPE = re.compile(r"(\d{7}|\d{9})[\dX]|97[89]\d{10}", re.ASCII)
_PUNCTUATION = str.maketrans("", "", " :\N{NO-BREAK SPACE}\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{EN DASH}")
FIRST_ISBN = 978 * 10**10


class Identifiers(NamedTuple):
    issns: str
    isbns: str
    keys: list[int]


def identifier_key(text: str) -> int | None:
    """The number that stands for an ISSN or ISBN, or None for any other text.

    Check digits are not verified: vendors list wrong ones, and librarians search for what is listed.
    """
    compact = text.replace("-", "").upper()
    if not compact.isalnum():
        compact = compact.translate(_PUNCTUATION).removeprefix("ISSN").removeprefix("ISBN")
    if not _SHAPE.fullmatch(compact):
        return None
    if len(compact) == 8:
        check = compact[7]
        # Zeros are vendors' filler for "none", and would join unrelated titles.
        return (int(compact[:7]) * 100 + (10 if check == "X" else int(check))) or None
    if len(compact) == 10:
        return _as_isbn13(compact) if int(compact[:9]) else None
    return int(compact)


def _as_isbn13(isbn10: str) -> int:
    body = "978" + isbn10[:9]
    weighted = sum(map(int, body[::2])) + 3 * sum(map(int, body[1::2]))
    return int(body) * 10 + -weighted % 10


def read_identifiers(cell: str) -> Identifiers:
    """Sort the identifiers of a cell into ISSNs and ISBNs, each as it was typed."""
    issns: list[str] = []
    isbns: list[str] = []
    keys: list[int] = []
    for text in _SEPARATORS.split(cell):
        if (key := identifier_key(text)) is not None and key not in keys:
            keys.append(key)
            (isbns if key >= FIRST_ISBN else issns).append(text.strip())
    return Identifiers(VALUE_SEPARATOR.join(issns), VALUE_SEPARATOR.join(isbns), keys)
