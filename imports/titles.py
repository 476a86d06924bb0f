"""Whether two titles could belong to one record, for when a control number says that they do."""

from difflib import SequenceMatcher
from functools import lru_cache

from catalog.folding import folded_words

# Words of one or two letters are ignored too.
_COMMON_WORDS = """
    the and for from with its their into der die das des dem den ein eine und von zur zum les une aux
    dans pour sur los las del una para por con della delle het een van och att som med till
    electronic resource ebook edition volume vol novel
"""
_EMPTY_WORDS = frozenset(_COMMON_WORDS.split())
# Enough of a title to judge its spelling by.
_COMPARED_LENGTH = 100


@lru_cache(maxsize=4096)
def _folded(title: str) -> tuple[str, frozenset[str]]:
    text = folded_words(title)
    return text, frozenset(word for word in text.split() if len(word) > 2 or not word.isascii()) - _EMPTY_WORDS


def are_same(first: str, second: str) -> bool:
    return _folded(first)[0] == _folded(second)[0]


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
    spelling = SequenceMatcher(None, shorter[:_COMPARED_LENGTH], longer[:_COMPARED_LENGTH])
    return 1 if spelling.real_quick_ratio() > 0.8 and spelling.quick_ratio() > 0.8 and spelling.ratio() > 0.8 else 0
