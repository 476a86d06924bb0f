"""Search words: what is indexed for a record, and the query that finds it.

A word is stored once, behind the letter of the first zone that has it, so `tpride` is "pride" in
a title. Bibs and authorities have different zones, and never meet in the index.
"""

import re
import struct
from collections.abc import Iterable

from catalog.folding import SEPARATOR, SEPARATOR_BYTE, fold, without_accents, without_punctuation

CONTRIBUTOR, OTHER, TITLE = "c", "k", "t"
HEADING, REFERENCE = "h", "r"
# The words of these zones are the values of search filters.
HEADING_TYPE, SOURCE_FILE, DELETED = "0", "1", "2"

LONGEST_WORD = 100  # bytes
# With these, a record's words stay within the megabyte that PostgreSQL allows them.
MOST_WORDS_IN_A_ZONE = 3000
SHORTEST_PREFIX = 3

# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean do not put a space after every word.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af]+"
)
_ARABIC_ARTICLE = re.compile(r"\b\u0627\u0644(?=\w\w)")
_WITH_APOSTROPHE = re.compile(r"\b\w++'[\w']+")
_pack_count = struct.Struct("!i").pack


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def _indexed_run(match: re.Match[str]) -> str:
    return f" {' '.join([*match[0], *_pairs(match[0])])} "


def _queried_run(match: re.Match[str]) -> str:
    return f" {' '.join(_pairs(match[0])) or match[0]} "


def with_other_forms(plain: str) -> str:
    """Text without accents, as it is indexed: "l'amour" gives `l` and `amour` too. Usually the same object."""
    if not plain.isascii():
        plain = _ARABIC_ARTICLE.sub("", _UNSPACED.sub(_indexed_run, plain))
    if "'" in plain:
        plain = _WITH_APOSTROPHE.sub(lambda word: f"{word[0]} {word[0].replace(chr(39), ' ')}", plain)
    return plain


def zone_words(texts: list[str]) -> list[set[bytes]]:
    """The words of each text."""
    folded = without_punctuation(with_other_forms(without_accents(SEPARATOR.join(texts))))
    return [*map(word_set, folded.split(SEPARATOR_BYTE))]


def word_set(folded: bytes) -> set[bytes]:
    words = folded.split()
    if len(folded) <= LONGEST_WORD:
        return set(words)
    if len(words) > MOST_WORDS_IN_A_ZONE:
        words = list(dict.fromkeys(words))[:MOST_WORDS_IN_A_ZONE]
    if max(map(len, words), default=0) > LONGEST_WORD:
        return set(map(_shortened, words))
    return set(words)


def _shortened(word: bytes) -> bytes:
    return word[:LONGEST_WORD].decode(errors="ignore").encode()


def filter_words(heading_type: str, source_file: str, deleted_type: str) -> bytes:
    """What `tsvector` takes as `filters`."""
    values = {HEADING_TYPE: heading_type, SOURCE_FILE: source_file, DELETED: deleted_type}
    return "".join(f"{zone}{value}\0\0\0" for zone, value in values.items() if value).encode()


def tsvector(filters: bytes, zones: Iterable[tuple[str, set[bytes]]]) -> bytes:
    """PostgreSQL's binary form of the words of zones, which must come in alphabetical order."""
    count, parts = filters.count(b"\0\0\0"), [filters]
    for zone, words in zones:
        if words:
            letter = zone.encode()
            count += len(words)
            # Each word ends with NUL and with a count of its positions, which is zero.
            parts += [letter, (b"\0\0\0" + letter).join(sorted(words)), b"\0\0\0"]
    return _pack_count(count) + b"".join(parts)


def tsquery(text: str, zones: str) -> str:
    """A query for every word of a text in any of the zones; "" when the text has no words.

    A star after three or more letters stands for any ending. Folded words hold no quotes.
    """
    terms = []
    for typed in text.split():
        plain = _ARABIC_ARTICLE.sub("", _UNSPACED.sub(_queried_run, without_accents(typed)))
        words = [_shortened(word).decode() for word in fold(plain).split()]
        for position, word in enumerate(words, 1):
            is_prefix = typed[-1] == "*" and position == len(words) and len(word) >= SHORTEST_PREFIX
            ending = ":*" if is_prefix else ""
            if any(map(str.isalnum, word)):
                terms.append(" | ".join(f"'{zone}{word}'{ending}" for zone in zones))
    return " & ".join(f"({term})" for term in dict.fromkeys(terms))
