"""How a query normalises text, and the index keys and SQL prefilter that must agree with it."""

import re
import unicodedata
from hashlib import sha256

from catalog.normalisers import normaliser

# `=` ignores these at the end of a value, as cataloguers do.
FINAL_PUNCTUATION = " .,;:/="
# A longer value is filed as this many characters, the mark and a digest, which together fit a match key.
KEPT_IN_A_KEY = 180
CUT_MARK = "\x03"

# NFC or lower() turns some non-ASCII characters into these, such as the Kelvin sign and the Turkish İ.
_HAS_A_DOUBLE = re.compile("[ik;`]")
# Spaces join subfields, an oversize record's JSON escapes quotes and backslashes, and LIKE has its own signs.
_NOT_STORED_AS_TYPED = re.compile(r'(?:[^!-~]|["\\%_])+')


def comparable(text: str) -> str:
    """In lower case and one Unicode form. Accents count."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text).lower().replace("ς", "\N{GREEK SMALL LETTER SIGMA}")


@normaliser("Ignoring case")
def caseless(value: str) -> str:
    text = comparable(value).strip()
    if len(text) <= KEPT_IN_A_KEY:
        return text
    return text[:KEPT_IN_A_KEY] + CUT_MARK + sha256(text.encode()).hexdigest()[:16]


def outline(wanted: str) -> str:
    """A LIKE pattern that fits every stored record with this comparable text, once its ASCII is in lower case."""
    return _HAS_A_DOUBLE.sub("_", _NOT_STORED_AS_TYPED.sub("%", f" {wanted} "))
