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
# Keeps a pasted book in a title cell inside PostgreSQL's limit for one index value.
_LONGEST_TEXT = 5000
_SHORTEST_PREFIX = 3
# Lists write "&" for "and" and drop a leading "The", each in their own way.
_OPTIONAL_WORDS = ("and", "the")


def words(text: str) -> list[str]:
    return folded_words(fold(text))


def folded_words(folded: str) -> list[str]:
    return _WORD.findall(folded, 0, _LONGEST_TEXT)


@lru_cache(maxsize=20_000)
def marked_terms(mark: str, text: str) -> str:
    return " ".join(mark + word for word in words(text))


def terms_query(mark: str, text: str) -> str:
    """A tsquery for all the words of `text`, each of which may be the start of a longer one."""
    typed = words(text)
    wanted = [word for word in typed if word not in _OPTIONAL_WORDS] or typed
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
