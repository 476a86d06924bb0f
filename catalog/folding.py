"""Text folded by the NACO rules, which search words, browse keys and heading matches share.

>>> fold("Dvořák, Antonín, 1841-1904").split()
[b'dvorak', b'antonin', b'1841', b'1904']

Every imported record passes through here, so only its non-ASCII runs are looked at in Python.
"""

import re
import unicodedata
from functools import lru_cache

# Survives folding, so that many texts can be folded in one call. No MARC field can hold it.
SEPARATOR = "\x1e"
SEPARATOR_BYTE = SEPARATOR.encode()

_KEPT_SYMBOLS = "+&@#$♭♯"
_DELETED = b"'[]"
_DROPPED_CATEGORIES = frozenset({"Cc", "Cf", "Co", "Cs", "Lm", "Mc", "Me", "Mn"})
_SPECIAL_LETTERS = {
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "đ": "d",
    "ð": "d",
    "ø": "o",
    "ł": "l",
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",
    "\N{LEFT SINGLE QUOTATION MARK}": "'",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{HEBREW PUNCTUATION GERESH}": "'",
    "\N{HEBREW PUNCTUATION GERSHAYIM}": "'",
    "\N{ARABIC LETTER ALEF MAKSURA}": "\N{ARABIC LETTER YEH}",
    "\N{ARABIC LETTER FARSI YEH}": "\N{ARABIC LETTER YEH}",
    "\N{ARABIC LETTER KEHEH}": "\N{ARABIC LETTER KAF}",
}
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def _ascii_replacement(byte: int) -> int:
    character = chr(byte)
    if byte > 0x7F or character in _KEPT_SYMBOLS or character == SEPARATOR:
        return byte
    return ord(character.lower() if character.isalnum() else " ")


_ASCII_TABLE = bytes(map(_ascii_replacement, range(256)))


def _fold_character(character: str) -> str:
    if character in _SPECIAL_LETTERS:
        return _SPECIAL_LETTERS[character]
    category = unicodedata.category(character)
    if category in _DROPPED_CATEGORIES:
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if character.isascii() or category[0] in "LN" or category == "Sc":
        return character
    return character if character in _KEPT_SYMBOLS else " "


@lru_cache(maxsize=8192)
def _fold_run(run: str) -> str:
    decomposed = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", run).casefold())
    # Composing again turns the letters of Korean back into syllables.
    return unicodedata.normalize("NFC", "".join(map(_fold_character, decomposed)))


def without_accents(text: str) -> str:
    """The first half of `fold`: everything but ASCII capitals and punctuation is dealt with."""
    return text if text.isascii() else _NON_ASCII.sub(lambda match: _fold_run(match[0]), text)


def without_punctuation(text: str) -> bytes:
    """The second half of `fold`."""
    return text.encode().translate(_ASCII_TABLE, _DELETED)


def fold(text: str) -> bytes:
    """UTF-8 in lower case and without accents, with a space for each punctuation mark."""
    return without_punctuation(without_accents(text))


def folded_words(text: str) -> str:
    """Folded text with single spaces between its words."""
    return " ".join(fold(text).decode().split())
