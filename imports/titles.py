"""Whether two titles could belong to one record, for when a control number says that they do."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from catalog.folding import folded_words

# Words of one or two letters are ignored too.
_COMMON_WORDS = """
    the and for from with its their into der die das des dem den ein eine und von zur zum les une aux
    dans pour sur los las del una para por con della delle het een van och att som med till
    electronic resource ebook edition volume vol novel
    history introduction handbook guide manual study studies report essays papers proceedings journal new
"""
_EMPTY_WORDS = frozenset(_COMMON_WORDS.split())
_ARTICLE = re.compile("^(?:the|an?) ")
_DIGITS = re.compile(r"\d+")
# Enough of a title to judge its spelling by.
_COMPARED_LENGTH = 100
# The likeness of two titles that share as many words as not.
HALF = 0.5


@lru_cache(maxsize=4096)
def _folded(title: str) -> tuple[str, frozenset[str]]:
    text = folded_words(title)
    words = {word for word in text.split() if len(word) > 2 or not word.isascii()} - _EMPTY_WORDS
    return text, frozenset(word.removesuffix("s") for word in words)


def are_same(first: str, second: str) -> bool:
    return _folded(first)[0] == _folded(second)[0]


def agree(first: str, second: str) -> bool:
    """Whether they differ only in an article, in words added at the end, or by a slip of spelling."""
    first, second = (_ARTICLE.sub("", _folded(title)[0]) for title in (first, second))
    shorter, longer = sorted((first, second), key=len)
    if not shorter:
        return False
    has_same_numbers = _DIGITS.findall(first) == _DIGITS.findall(second)
    return f"{longer} ".startswith(f"{shorter} ") or (has_same_numbers and _are_spelt_alike(shorter, longer, 0.9))


def likeness(first: str, second: str) -> float:
    """From 0, for nothing in common, to 1 when one has every word of the other or there is no title."""
    if first == second:
        return 1
    (first, first_words), (second, second_words) = _folded(first), _folded(second)
    shorter, longer = sorted((first, second), key=len)
    if not shorter or f"{longer} ".startswith(f"{shorter} "):
        return 1
    if shared := first_words & second_words:
        return len(shared) / min(len(first_words), len(second_words))
    # A corrected spelling, or a script that puts no spaces between words.
    if not shorter.isascii() and longer.startswith(shorter):
        return 1
    return 1 if _are_spelt_alike(shorter, longer, 0.8) else 0


def _are_spelt_alike(first: str, second: str, ratio: float) -> bool:
    spelling = SequenceMatcher(None, first[:_COMPARED_LENGTH], second[:_COMPARED_LENGTH])
    return spelling.real_quick_ratio() > ratio and spelling.quick_ratio() > ratio and spelling.ratio() > ratio
