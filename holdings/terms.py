"""What a holding is indexed by, and the queries that find it.

Titles, publishers, subjects and publication types share full-text indexes; a mark in front of a
word says which it is. Words are split and folded here, so the database's locale plays no part.
"""

import re
from functools import lru_cache

from django.db.models import BooleanField, F, Func, Value

from common.text import fold

TITLE, PUBLISHER, SUBJECT, RESOURCE_TYPE = "", "@", "$", "#"

# Chinese and Japanese have no spaces, so each of their characters is a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W_{_UNSPACED}]{{1,100}}|[{_UNSPACED}]")
# What people also type as one word: "children's" and "A.A.V.".
_JOINED = re.compile(r"\b[^\W_]{1,100}(?:'[^\W_]+)+|\b[^\W\d_](?:\. ?[^\W\d_]\b)+")
_JOINTS = str.maketrans("", "", "'. ")
# Keeps a pasted book in a title cell inside PostgreSQL's limit for one index value.
_LONGEST_TEXT = 5000
_SHORTEST_PREFIX = 3
# Lists write "&" for "and" and drop a leading "The", each in their own way.
_OPTIONAL_WORDS = ("and", "the")


def words(text: str) -> list[str]:
    return folded_words(fold(text))


def folded_words(folded: str) -> list[str]:
    return _WORD.findall(folded, 0, _LONGEST_TEXT)


def indexed_words(folded: str) -> list[str]:
    """The words, plus the joined forms of those like "children's" and "a.a.v."."""
    if "'" not in folded and "." not in folded:
        return folded_words(folded)
    return folded_words(folded) + folded_words(" ".join(map(_as_one, _JOINED.findall(folded, 0, _LONGEST_TEXT))))


def _as_one(joined: str) -> str:
    return joined.translate(_JOINTS)


@lru_cache(maxsize=20_000)
def marked_terms(mark: str, text: str) -> str:
    return " ".join(mark + word for word in indexed_words(fold(text)))


def terms_query(mark: str, text: str) -> str:
    """A tsquery for all the words of `text`, each of which may be the start of a longer one."""
    folded = fold(text)
    either = [
        f"({_all_of(mark, folded_words(joined))} | {_all_of(mark, folded_words(_as_one(joined)))})"
        for joined in _JOINED.findall(folded)
    ]
    typed = folded_words(_JOINED.sub(" ", folded))
    wanted = [word for word in typed if word not in _OPTIONAL_WORDS] or ([] if either else typed)
    return " & ".join(filter(None, (_all_of(mark, wanted), *either)))


def _all_of(mark: str, wanted: list[str]) -> str:
    return " & ".join(f"'{mark}{word}'" + (":*" if len(word) >= _SHORTEST_PREFIX else "") for word in wanted)


def matches(column: str, query: str) -> Func:
    """A condition that a tsvector column matches a query from terms_query."""
    return Func(
        F(column),
        Value(query),
        arg_joiner=" @@ ",
        template="(%(expressions)s::tsquery)",
        output_field=BooleanField(),
    )
